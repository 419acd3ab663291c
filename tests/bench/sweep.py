"""Times every feature through the command line: small, at the usual size, and at ten times that.

Prints a Markdown table. Times are of whole processes, kernjob's and those of a NumPy script that does the same.
Exits with 1 if any run failed.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from features import FEATURES
from features.feature import Feature, python
from machine import Machine, common_arguments
from measure import Contender, measure
from table import duration, markdown

HEADER = ["Feature", "Usual size", "Small", "Usual", "10×", "Memory at 10×", "Growth: time, memory", "NumPy's time"]


def time_at(feature: Feature, n: int, machine: Machine, folder: Path, purposes: list[str]) -> list[Contender]:
    """Gives kernjob's figures, and NumPy's if it has a part in this."""
    work = folder / "work"
    work.mkdir()
    feature.write_jobs(work, n)
    if feature.inputs:
        subprocess.run([sys.executable, "-c", python(feature.inputs, n)], cwd=work, check=True)

    def kernjob(command: str) -> list[str]:
        words = shlex.split(command)
        if words[0] == "test" and "--sanitize" not in words:
            words += machine.no_sanitize
        takes_device = words[0] in ("test", "run", "replay") and "--device" not in words
        return [machine.kernjob_path, *words, *(["--device", str(machine.device["id"])] if takes_device else [])]

    for command in feature.before:
        subprocess.run(kernjob(command), cwd=work, env=machine.environment, capture_output=True, check=False)
    ours = Contender("kernjob", kernjob(feature.command), feature.proof, status=feature.status, fresh=feature.fresh)
    contenders = [ours]
    if feature.numpy:
        contenders.append(
            Contender("NumPy", [sys.executable, "-c", python(feature.numpy, n) + "print('done')"], "done")
        )
    for purpose in purposes:
        measure([ours] if purpose == "memory" else contenders, work, machine.environment, [purpose], folder / "caches")
    shutil.rmtree(work)
    return contenders


def line(feature: Feature, sizes: list[list[Contender]]) -> list[str]:
    if any(contender.failed for contenders in sizes for contender in contenders):
        return [feature.name, "**failed**", *[""] * 6]
    ours = [contenders[0] for contenders in sizes]
    times = [contender.median or 0 for contender in ours]
    growth = f"{times[2] / times[1]:.1f}×, {ours[2].peak_bytes / max(ours[1].peak_bytes, 1):.1f}×"
    ratios = [(peer.median or 0) / time for time, (_, *peers) in zip(times, sizes, strict=True) for peer in peers]
    against = ", ".join(f"{ratio:.1f}×" if ratio >= 1 else f"**{ratio:.2f}×**" for ratio in ratios)
    memory = f"{ours[2].peak_bytes / 2**20:.0f} MiB"
    return [feature.name, f"{feature.usual:,}", *map(duration, times), memory, growth, against]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, parents=[common_arguments(runs=3)])
    parser.add_argument("--only", default="", metavar="REGEX", help="the features whose names match")
    arguments = parser.parse_args()
    features = [feature for feature in FEATURES if re.search(arguments.only, feature.name)]
    if not features:
        parser.error(f"no feature matches; they are: {'; '.join(feature.name for feature in FEATURES)}")
    failed = False
    with tempfile.TemporaryDirectory(prefix="kernjob-sweep-") as scratch:
        machine = Machine(arguments.kernjob, arguments.device, Path(scratch))
        # A remote worker is started by name.
        machine.environment["PATH"] = f"{Path(machine.kernjob_path).parent}{os.pathsep}{os.environ['PATH']}"
        print(markdown([HEADER, ["---", *["--:"] * 7]]), flush=True)
        for feature in features:
            timed = ["time"] * arguments.runs
            purposes = [["warm-up", *timed], ["memory", *timed], ["memory", *timed]]
            pairs = zip(feature.sizes(), purposes, strict=True)
            sizes = [time_at(feature, n, machine, Path(scratch), purposes) for n, purposes in pairs]
            failed |= any(contender.failed for contenders in sizes for contender in contenders)
            print(markdown([line(feature, sizes)]), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
