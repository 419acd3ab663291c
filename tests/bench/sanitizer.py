"""Kernel time with every access checked: by kernjob, by Oclgrind and by NVIDIA's compute-sanitizer."""

import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from machine import PEERS, Machine
from rows import WORK
from table import markdown, verdict

KERNELS = ["saxpy", "stencil", "product", "reduction"]
PLAIN, CHECKED, OCLGRIND, CUDA = "As written", "kernjob", "Oclgrind", "CUDA, as written"
CUDA_TOOLS = ["memcheck", "racecheck"]
LONGEST_RUN_SECONDS = 45


class Sides(NamedTuple):
    """The side of the arrays. A slow tool gets smaller ones, so times are compared for each operation."""

    side: int
    product_side: int

    def of(self, kernel: str) -> int:
        return self.product_side if kernel == "product" else self.side

    def operations(self, kernel: str) -> float:
        return math.pow(self.of(kernel), 3 if kernel == "product" else 2)


#: All of a GPU's sizes fill an H100.
GPU, CUDA_SIDES, CPU, SIMULATED = Sides(8192, 2048), Sides(4096, 512), Sides(2048, 512), Sides(256, 64)


@dataclass
class Costs:
    """The seconds of each kernel under each tool."""

    seconds: dict[str, dict[str, float]] = field(default_factory=dict)
    sides: dict[str, Sides] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)

    def add(self, tool: str, sides: Sides, runs: list[dict[str, float]]) -> None:
        self.seconds[tool] = {kernel: statistics.median(run[kernel] for run in runs) for kernel in KERNELS}
        self.sides[tool] = sides

    def ratios(self, tool: str, base: str) -> list[float]:
        def each(name: str, kernel: str) -> float:
            return self.seconds[name][kernel] / self.sides[name].operations(kernel)

        return [each(tool, kernel) / each(base, kernel) for kernel in KERNELS]


def run(command: list[str], folder: Path) -> str:
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=True, timeout=LONGEST_RUN_SECONDS
    ).stdout


def launch_times(command: list[str], sides: Sides, folder: Path) -> dict[str, float]:
    """The seconds of each part of the cases' timelines, by name. Every case must pass."""
    settings = [f"--set={name}={value}" for name, value in sides._asdict().items()]
    flags = [*settings, "-j1", "--json=-", f"--trace={os.devnull}"]
    seconds: dict[str, float] = {}
    for case in json.loads(run([*command, str(WORK / "checked.job.toml"), *flags], folder))["cases"]:
        for part in case["timeline"]:
            seconds[part["name"]] = seconds.get(part["name"], 0) + part["seconds"]
    return seconds


def time_kernjob(costs: Costs, machine: Machine, folder: Path, runs: int) -> None:
    sides = GPU if machine.is_gpu else CPU
    command = [machine.kernjob_path, "test", "--sanitize", f"--device={machine.device['id']}"]
    _warm_up, *reports = (launch_times(command, sides, folder) for _ in range(1 + runs))
    costs.add(PLAIN, sides, reports)
    costs.add(CHECKED, sides, [{name: report[f"{name} (checked)"] for name in KERNELS} for report in reports])


def time_oclgrind(costs: Costs, _machine: Machine, folder: Path, _runs: int) -> None:
    def seconds(kernel: str, n: int) -> float:
        shape = f"{n} {n} 1\n16 16 1" if kernel in ("stencil", "product") else f"{n * n} 1 1\n256 1 1"
        side = "" if kernel == "reduction" else f"<size=4 uint> {n}\n"
        buffers = f"<size={4 * n * n} float fill=0.5>\n" * (3 if kernel in ("saxpy", "product") else 2)
        (folder / "launch.sim").write_text(f"checked.cl\n{kernel}\n{shape}\n{side}{buffers}")
        start = perf_counter()
        run(["oclgrind-kernel", "--data-races", "--uninitialized", "launch.sim"], folder)
        return perf_counter() - start

    shutil.copy(WORK / "checked.cl", folder)
    # A launch of one work-group stands for the time to start and to build.
    times = {name: seconds(name, SIMULATED.of(name)) - min(seconds(name, 16) for _ in range(2)) for name in KERNELS}
    costs.add(OCLGRIND, SIMULATED, [times])


def time_cuda(costs: Costs, _machine: Machine, folder: Path, _runs: int) -> None:
    run(["nvcc", "-O3", "-std=c++17", "-arch=native", "-o", "with_cuda", str(PEERS / "with_cuda.cu")], folder)
    for tool in [CUDA, *CUDA_TOOLS]:
        prefix = [] if tool == CUDA else ["compute-sanitizer", "--error-exitcode", "1", "--tool", tool]
        output = run([*prefix, "./with_cuda", *map(str, CUDA_SIDES), "1" if prefix else "100"], folder)
        costs.add(tool, CUDA_SIDES, [{name: float(time) for name, time in re.findall(r"(\w+) took (\S+)", output)}])


def measure(machine: Machine, folder: Path, runs: int) -> Costs:
    """A tool that fails leaves the figures of the others."""
    if not machine.no_sanitize:
        return Costs(absent=["kernjob's sanitizer"])
    costs = Costs()
    tools: list[tuple[str, Callable[[Costs, Machine, Path, int], None], list[str]]]
    tools = [(CHECKED, time_kernjob, []), (OCLGRIND, time_oclgrind, ["oclgrind-kernel"])]
    if machine.is_gpu:
        tools.append(("compute-sanitizer", time_cuda, ["nvcc", "compute-sanitizer"]))
    for name, time, needs in tools:
        if missing := [program for program in needs if not shutil.which(program)]:
            costs.absent += missing
            continue
        try:
            time(costs, machine, folder, runs)
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            costs.failed.append(name)
            print(f"{error}\n{str(error.stderr or error.stdout or '')[-3000:]}", file=sys.stderr)
    return costs


def table(costs: Costs, is_gpu: bool) -> str:
    def number(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"

    header = ["Kernel time", *KERNELS, "Geometric mean", "Worst for kernjob", "Target"]
    lines = [header, ["---"] * len(header)]
    for tool, seconds in costs.seconds.items():
        title = f"{tool}, sides of {costs.sides[tool].side} and {costs.sides[tool].product_side}"
        lines.append([title, *(f"{number(seconds[kernel] * 1e3)} ms" for kernel in KERNELS), "", "", ""])
    pairs = [(CHECKED, PLAIN), (OCLGRIND, CHECKED), *((tool, base) for base in (CUDA, CHECKED) for tool in CUDA_TOOLS)]
    for tool, base in pairs:
        if not {tool, base} <= costs.seconds.keys():
            continue
        ratios = costs.ratios(tool, base)
        mean, worst, target = statistics.geometric_mean(ratios), max(ratios) if tool == CHECKED else min(ratios), ""
        if tool == CHECKED and is_gpu:
            target = f"{verdict('mean within 3×', mean <= 3)}; {verdict('worst within 10×', worst <= 10)}"
        elif tool == OCLGRIND:
            target = verdict("mean of 300×", mean >= 300)
        lines.append([f"{tool} ÷ {base}", *(f"{number(ratio)}×" for ratio in [*ratios, mean, worst]), target])
    for state, names in [("absent", costs.absent), ("**failed**", costs.failed)]:
        lines += [[name, state, *[""] * (len(header) - 2)] for name in names]
    return f"{markdown(lines)}\n\nThe second side is the product's. Ratios are of the time for each operation."
