"""Tunes the gallery's GEMM in float with Kernel Tuner, checking every candidate.

Usage: with_kernel_tuner.py JOB PLATFORM DEVICE SIZE RESULT [NAME=VALUE ...]
"""

import json
import sys
import tomllib
import warnings
from pathlib import Path

import kernel_tuner
import numpy as np
import pyopencl as cl


def main(job_path: str, platform_name: str, device_name: str, size_text: str, result: str, *pins: str) -> None:
    job, size = tomllib.loads(Path(job_path).read_text()), int(size_text)
    axes = {name: values for name, values in job["tune"].items() if name != "where"}
    axes |= {name: [int(value)] for name, value in (pin.split("=") for pin in pins)}
    platform, position, device = next(
        (index, position, device)
        for index, platform in enumerate(cl.get_platforms())
        if platform.name.strip() == platform_name
        for position, device in enumerate(platform.get_devices())
        if device.name.strip() == device_name
    )

    # Kernel Tuner takes the work-group size from parameters, so two more are tied to the job's.
    space = {name.upper(): values for name, values in axes.items()}
    restrictions = [
        f"32 <= block_size_x * block_size_y <= {min(256, device.max_work_group_size)}",
        f"(TILE_M + TILE_N) * TILE_K * 4 <= {device.local_mem_size}",
    ]
    for block, side in [("block_size_x", "N"), ("block_size_y", "M")]:
        space[block] = sorted({tile // work for tile in space[f"TILE_{side}"] for work in space[f"WORK_{side}"]})
        restrictions.append(f"{block} * WORK_{side} == TILE_{side}")

    alpha, beta = np.float32(job["params"]["alpha"]), np.float32(job["params"]["beta"])
    a, b, c = np.random.default_rng(0).uniform(-1, 1, (3, size, size)).astype(np.float32)
    expected = (alpha * (a.astype(np.float64) @ b) + beta * c).astype(np.float32)
    results, _ = kernel_tuner.tune_kernel(
        "gemm",
        "#define REAL float\n" + Path(job_path).with_name("gemm.cl").read_text(),
        (size, size),
        [np.uint32(size)] * 3 + [alpha, a, b, beta, c],
        space,
        grid_div_x=["TILE_N"],
        grid_div_y=["TILE_M"],
        restrictions=restrictions,
        answer=[None] * 7 + [expected],
        atol=float((2 * size * abs(alpha) + abs(beta)) * np.finfo(np.float32).eps),
        lang="OpenCL",
        platform=platform,
        device=position,
        iterations=7,
        quiet=True,
    )
    best = min((found for found in results if isinstance(found.get("time"), float)), key=lambda found: found["time"])
    winner = {name: int(best[name.upper()]) for name in axes}
    Path(result).write_text(json.dumps({"best": winner, "candidates": [str(found.get("time")) for found in results]}))
    print("1 tuned")


if __name__ == "__main__":
    # It takes the typedef `real` for a mistake.
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
