"""Measures how long `--watch` takes from a saved change of a parameter to its verdict.

Usage: watch.py [KERNJOB]

Exits with 1 if the median is over 100 ms.
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CHANGES = 20
TARGET_MS = 100


def await_line(lines: Iterable[str], text: str) -> None:
    if not any(text in line for line in lines):
        sys.exit(f"kernjob ended before it said `{text}`")


def main() -> int:
    kernjob = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "target/release/kernjob"
    times = []
    with tempfile.TemporaryDirectory() as scratch:
        job = shutil.copytree(ROOT / "jobs/saxpy", Path(scratch, "saxpy")) / "saxpy.job.toml"
        command = [str(kernjob), "test", "--watch", str(job)]
        with subprocess.Popen(
            command, cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as watcher:
            assert watcher.stdout
            for change in range(CHANGES):
                await_line(watcher.stdout, "watching for changes")
                time.sleep(0.3)
                started = time.perf_counter()
                job.write_text(re.sub(r"(?m)^a = .*", f"a = {change / 16}", job.read_text()))
                await_line(watcher.stdout, " passed")
                times.append(1000 * (time.perf_counter() - started))
            watcher.terminate()
    print(f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms of {CHANGES} changes")
    return int(statistics.median(times) > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
