"""Counts how often `kernjob bench` catches a planted slowdown, and how often it flags an unchanged kernel.

A GPU gets 10% more work and is held against a baseline; a CPU gets 25% more and is timed with --against.
Each trial is a process of its own, with default settings. Exits with 1 if fewer than 19 in 20 are caught,
or more than 1 in 100 is flagged.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

WORK = Path(__file__).resolve().parent / "work"
#: In each round: one new baseline, and this many trials with the slower kernel and with the same one.
SLOWER, UNCHANGED = 2, 10


def write_job(folder: Path, n: int, width: int) -> None:
    folder.mkdir(exist_ok=True)
    for name in ["window.cl", "window.toml"]:
        shutil.copy(WORK / name, folder)
    (folder / "window.job.toml").write_text(f'extends = ["window.toml"]\nparams = {{ n = {n}, width = {width} }}\n')


def bench(command: list[str], folder: Path) -> tuple[bool, float]:
    """Whether the run failed as `slower`, and the ratio that it measured."""
    run = subprocess.run([*command, "--json=-"], cwd=folder, capture_output=True, text=True, check=False)
    cases = json.loads(run.stdout or "{}").get("cases", [])
    if not cases or "timings" not in cases[0]:
        sys.exit(f"kernjob timed nothing:\n{run.stderr}")
    reference = cases[0]["timings"][0]["reference"]
    is_slower = any(failure["kind"] == "slower" for failure in cases[0]["failures"])
    return is_slower, reference["ratio"]["median"] if reference else 1.0


def flagged(trials: list[tuple[bool, float]]) -> int:
    return sum(is_slower for is_slower, _ in trials)


def main() -> int:
    built = Path(__file__).resolve().parents[2] / "target/release/kernjob"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernjob", type=Path, default=built, metavar="PATH", help="default: the release build")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu", help="default: cpu")
    parser.add_argument("--rounds", type=int, default=10, help=f"of {SLOWER} + {UNCHANGED} trials; default: 10")
    arguments = parser.parse_args()
    is_gpu = arguments.device == "gpu"
    # The widths leave a vectorised loop no remainder, which would cost more than its share.
    n, width, percent, flag = (
        (1 << 21, 640, 10, "--baseline=old") if is_gpu else (1 << 14, 2560, 25, "--against=../old")
    )
    command = [str(arguments.kernjob.resolve()), "bench", f"--device={arguments.device}"]

    slower: list[tuple[bool, float]] = []
    unchanged: list[tuple[bool, float]] = []
    with tempfile.TemporaryDirectory(prefix="kernjob-slowdowns-") as scratch:
        old, new = Path(scratch, "old"), Path(scratch, "new")
        write_job(old, n, width)
        for done in range(arguments.rounds):
            write_job(new, n, width)
            if is_gpu:
                bench([*command, "--save-baseline=old"], new)
            unchanged += [bench([*command, flag], new) for _ in range(UNCHANGED)]
            write_job(new, n, width * (100 + percent) // 100)
            slower += [bench([*command, flag], new) for _ in range(SLOWER)]
            so_far = f"{flagged(slower)} caught, {flagged(unchanged)} false alarms"
            print(f"after round {done + 1} of {arguments.rounds}: {so_far}", file=sys.stderr)

    for title, trials in [(f"{percent}% more work", slower), ("Unchanged", unchanged)]:
        ratios = [ratio for _, ratio in trials]
        spread = f"{statistics.median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})"
        print(f"{title}: `slower` in {flagged(trials)} of {len(trials)} runs, with a measured ratio of {spread}")
    return int(20 * flagged(slower) < 19 * len(slower) or 100 * flagged(unchanged) > len(unchanged))


if __name__ == "__main__":
    sys.exit(main())
