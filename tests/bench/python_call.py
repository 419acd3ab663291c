"""What a call of a Python reference costs beside its own time: python_call.py KERNJOB."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

JOB = """
plugins.ref.python = "ref.py"
buffers.x = {{ type = "float", shape = {count}, init = "uniform(0, 1)" }}
buffers.y = {{ type = "float", shape = {count} }}
steps = [{{ kernel = "copy", global = {count} }}]
checks = [{checks}]
programs.main.code = "kernel void copy(global float *x, global float *y) {{ y[get_global_id(0)] = x[get_global_id(0)]; }}"
"""


def seconds(folder: Path, count: int, expect: str, calls: int) -> float:
    """The best of five runs of a job with `calls` checks."""
    checks = ", ".join(f'{{ name = "{k}", buffer = "y", expect = "{expect}" }}' for k in range(calls))
    (folder / "a.job.toml").write_text(JOB.format(count=count, checks=checks))
    times = []
    for _ in range(5):
        started = time.perf_counter()
        command = [sys.argv[1], "test", str(folder), "--allow-python", "--no-sanitize"]
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return min(times)


def copy_seconds(count: int) -> float:
    """The best of five copies into new memory."""
    array, copies, times = np.ones(count, np.float32), [], []
    for _ in range(5):
        started = time.perf_counter()
        copies.append(array.copy())
        times.append(time.perf_counter() - started)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "ref.py").write_text("def same(x): return x")
        for count, calls in [(256, 800), (1 << 18, 200), (1 << 22, 20)]:
            # Both jobs start the interpreter, and make the same comparisons.
            extra = seconds(folder, count, "ref.same(x)", calls) - seconds(folder, count, "x", calls)
            copies = 2 * copy_seconds(count)
            print(f"{4 * count} bytes each way: {1e3 * extra / calls:.2f} ms; copying both {1e3 * copies:.2f} ms")


if __name__ == "__main__":
    main()
