"""Times each function of the standard plugin, through the kernjob binary, beside NumPy's.

Usage: standard_functions.py [KERNJOB] [FUNCTION...]

kernjob's time is the one that it logs for the call: starting the sandbox's instances, the work, and
first touching the output. NumPy's is that of the expression, in a process that has imported it.
"""

import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import timeit
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

REPEATS = 5
SIZES = [1 << 10, 1 << 24]


@dataclass
class Function:
    """A call on float arrays `x` and `y`, and the same work in NumPy."""

    call: str
    numpy: str
    output: str | None = "float"
    """The type of the result; None for a verifier, which is handed `x`."""
    x: str = "uniform(0, 1)"
    y: str = "x"
    square: bool = False
    large: int = SIZES[-1]


CONVOLVE = "sum(w * p[r : r + len(x), c : c + len(x)] for p in [np.pad(x, 2, 'edge')] for (r, c), w in taps)"
FUNCTIONS = [
    Function("uniform(-1, 1)", "rng.random(n, 'f4') * 2 - 1"),
    Function("integers(0, 100)", "rng.integers(0, 100, n, 'i4')", "int"),
    Function("normal(0, 1)", "rng.standard_normal(n, 'f4')"),
    Function("permutation()", "rng.permutation(n)", "uint"),
    Function("edge_values()", "rng.choice(x[:19], n)"),
    Function("matmul(x, y)", "x.astype('f8') @ y.astype('f8')", square=True, large=1 << 20),
    Function("scan(x)", "np.cumsum(x, dtype='f8').astype('f4')"),
    Function("sort(x)", "np.sort(x)"),
    Function("histogram(x, 0, 1.0 / 256)", "np.histogram(x, 256, (0, 1))", "uint"),
    Function("convolve(x, weights)", CONVOLVE, square=True),
    Function("fft(x)", "np.fft.fft(x.astype('f8'))", "float2", large=1 << 22),
    Function("sorted()", "(ramp[:-1] <= ramp[1:]).all()", None, x="[i] => i"),
    Function("permutation_of(y)", "np.array_equal(np.sort(x), np.sort(y))", None),
    Function("finite()", "np.isfinite(x).all()", None),
    Function("within(0, 1)", "((0 <= x) & (x <= 1)).all()", None),
    Function(
        "relative_error(y, 1)",
        "np.linalg.norm(x - y) / np.linalg.norm(y)",
        None,
        y="x + 0.001",
    ),
    Function(
        "psnr(y, 1)",
        "10 * np.log10(np.abs(y).max() ** 2 / np.mean((x - y) ** 2))",
        None,
        y="x + 0.001",
    ),
]

JOB = """
[programs.touch]
code = "kernel void touch(global {type} *z) {{ z[0] = z[0]; }}"

[buffers]
x = {{ type = "float", shape = {shape}, init = "{x}" }}
y = {{ type = "float", shape = {shape}, init = "{y}" }}
weights = {{ type = "float", shape = [5, 5], init = 0.04 }}
z = {{ type = "{type}", shape = {result}, init = {init} }}

[[steps]]
kernel = "touch"
global = 1

{use}
"""
# After a launch, a generator does not share the cores with the driver's start-up.
SET = '[[steps]]\nset = "z"\nvalue = "{}"'
VERIFY = '[[checks]]\nbuffer = "z"\nverify = "{}"'


def time_kernjob(kernjob: str, function: Function, shape: list[int]) -> float:
    name = function.call.partition("(")[0]
    job = JOB.format(
        type=function.output or "float",
        shape=shape,
        result=[256] if name == "histogram" else shape,
        # The inputs must not come from the function that is timed.
        x="0" if name == "uniform" else function.x,
        y=function.y,
        init=0 if function.output else '"x"',
        use=(SET if function.output else VERIFY).format(function.call),
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "timed.job.toml").write_text(job)
        environment = os.environ | {"KERNJOB_LOG": "kernjob_sandbox=debug"}
        times = []
        for _ in range(REPEATS):
            command = [kernjob, "run", "timed.job.toml"]
            run = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                capture_output=True,
                text=True,
                check=False,
            )
            took = re.search(rf"\b{name} took (\d+) ns", run.stderr)
            if run.returncode != 0 or took is None:
                sys.exit(f"{function.call} failed:\n{run.stdout}{run.stderr}")
            times.append(int(took[1]) / 1e9)
    return statistics.median(times)


def time_numpy(function: Function, shape: list[int]) -> float:
    rng, n = np.random.default_rng(0), math.prod(shape)
    names: dict[str, Any] = {
        "np": np,
        "rng": rng,
        "n": n,
        "ramp": np.arange(n, dtype="f4"),
    }
    names |= {name: rng.random(shape, np.float32) for name in "xy"}
    names["taps"] = list(np.ndenumerate(np.full((5, 5), 0.04)))
    return statistics.median(timeit.repeat(function.numpy, globals=names, number=1, repeat=REPEATS))


def main() -> None:
    kernjob = str(Path(sys.argv[1] if len(sys.argv) > 1 else "target/release/kernjob").resolve())
    print("| Function | Elements | kernjob, ms | NumPy, ms | NumPy / kernjob |\n|---|--:|--:|--:|--:|")
    for function in FUNCTIONS:
        if sys.argv[2:] and function.call.partition("(")[0] not in sys.argv[2:]:
            continue
        for size in SIZES[0], function.large:
            shape = [math.isqrt(size)] * 2 if function.square else [size]
            ours, theirs = (
                time_kernjob(kernjob, function, shape),
                time_numpy(function, shape),
            )
            figures = f"{ours * 1e3:.3f} | {theirs * 1e3:.3f} | {theirs / ours:.2f}"
            print(f"| `{function.call}` | {size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
