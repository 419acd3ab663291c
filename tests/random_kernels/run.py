"""Runs random kernels under kernjob's sanitizer and under Oclgrind, and compares what the two find.

Exits with 1 on a difference that no rule of `compare` explains. Kernel N is always the same: `--first N --count 1`.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

from generate import BUFFERS, GROUP, HELPERS, SIZE, Kernel, kernel

#: The lines of each class of finding, as if the kernel stood alone below the helpers.
Findings = dict[str, set[int]]
KERNELS_IN_A_PROGRAM = 10
HELPER_LINES = HELPERS.count("\n")
OCLGRIND_CLASSES = {
    "Invalid (read|write)|Index .* exceeds": "bounds",
    ".* data race": "race",
    "Work-group divergence": "barrier",
}


def run_kernjob(kernjob: Path, device: str, kernels: list[Kernel], folder: Path) -> dict[str, Findings]:
    """Whatever else goes wrong in a case is a class too, which Oclgrind never shares."""
    lines_above = {}
    buffers = "".join(f'buffers.{name} = {{ type = "int", shape = {SIZE}, init = 0 }}\n' for name in BUFFERS)
    for start in range(0, len(kernels), KERNELS_IN_A_PROGRAM):
        source, cases = "", ""
        for each in kernels[start : start + KERNELS_IN_A_PROGRAM]:
            lines_above[each.name] = source.count("\n")
            source += each.source
            step = f'{{ kernel = "{each.name}", global = {SIZE}, local = {GROUP} }}'
            cases += f'[[cases]]\nname = "{each.name}"\nsteps = [{step}]\n'
        (folder / f"{start}.cl").write_text(HELPERS + source)
        head = f'programs.main.source = "{start}.cl"\nchecks = [{{ buffer = "started", expect = 1 }}]\n'
        (folder / f"{start}.job.toml").write_text(head + buffers + cases)
    command = [str(kernjob), "test", "--sanitize", "--no-cache", "--device", device, "--json", "-"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1):
        sys.exit(f"{result.stderr}\nkernjob test exited with {result.returncode}")
    found: dict[str, Findings] = {}
    for case in json.loads(result.stdout)["cases"]:
        findings = found[case["name"]] = defaultdict(set)
        if case["status"] == "skipped":
            sys.exit(f"kernjob skipped {case['name']}: {case['reason']}")
        for failure in case["failures"]:
            lines = (place["line"] for place in failure["places"] if place["file"].endswith(".cl"))
            name = failure.get("finding") or f"{failure['kind']}: {failure['message']}"
            findings[name].update(line - lines_above[case["name"]] * (line > HELPER_LINES) for line in lines)
    return found


def run_oclgrind(each: Kernel, folder: Path) -> Findings:
    """It runs without kernjob, and without the optimiser, which would remove and merge accesses."""
    (folder / f"{each.name}.cl").write_text(HELPERS + each.source)
    arguments = f"<size={4 * SIZE} int fill=0>\n" * len(BUFFERS)
    (folder / f"{each.name}.sim").write_text(f"{each.name}.cl\n{each.name}\n{SIZE} 1 1\n{GROUP} 1 1\n{arguments}")
    flags = ["--data-races", "--num-threads", "1", "--max-errors", "100000", "--build-options", "-cl-opt-disable"]
    command = ["oclgrind-kernel", *flags, f"{each.name}.sim"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    findings: Findings = defaultdict(set)
    if result.returncode:
        findings[f"exit code {result.returncode}"] = set()
    for message in re.findall(r"^\S.*\n(?:\t.*\n)+", result.stderr, re.MULTILINE):
        name = next((name for start, name in OCLGRIND_CLASSES.items() if re.match(start, message)), message)
        findings[name].update(int(line) for line in re.findall(r"At line (\d+)", message))
    return findings


def compare(each: Kernel, ours: Findings, theirs: Findings) -> str | None:
    """How the two agree, or the rule that explains their difference. Neither calls stores of one value a race."""
    if each.is_right:
        return None if ours or theirs else "right by design, and both find nothing"
    if "barrier" in theirs and ours.keys() <= set(OCLGRIND_CLASSES.values()):
        # What a kernel does after a divergent barrier is not defined.
        return "both find the divergent barrier" if ours.get("barrier", set()) & theirs["barrier"] else None
    if ours.keys() != theirs.keys() or ours.get("bounds") != theirs.get("bounds"):
        return None
    if ours == theirs:
        return (
            f"both find {' and '.join(sorted(ours))}, at the same lines" if ours else "changed, and both find nothing"
        )
    # Each tool remembers only some of the earlier accesses to an address.
    return "both find races, and share some of the lines" if ours["race"] & theirs["race"] else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[2] / "target/release/kernjob"
    parser.add_argument("--kernjob", type=Path, default=built, help="the binary to test")
    parser.add_argument("--device", default="Portable Computing Language", help="default: PoCL")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first kernel; default: 0")
    parser.add_argument("--count", type=int, default=40, help="default: 40")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy the kernels and jobs to this folder")
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.first < 0:
        parser.error("--count must be at least 1, and --first at least 0")
    if not shutil.which("oclgrind-kernel"):
        sys.exit("Oclgrind is not installed: install Debian's `oclgrind` package")
    kernels = [kernel(arguments.first + number) for number in range(arguments.count)]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cpu_count()) as pool:
        theirs = list(pool.map(lambda each: run_oclgrind(each, Path(scratch)), kernels))
        ours = run_kernjob(arguments.kernjob.resolve(), arguments.device, kernels, Path(scratch))
        if arguments.keep:
            shutil.copytree(scratch, arguments.keep, dirs_exist_ok=True)
    outcomes: Counter[str | None] = Counter()
    for each, their in zip(kernels, theirs, strict=True):
        outcome = compare(each, ours[each.name], their)
        outcomes[outcome] += 1
        if outcome is None:
            print(f"UNEXPLAINED {each.name}: kernjob {dict(ours[each.name])}; Oclgrind {dict(their)}")
            for number, line in enumerate((HELPERS + each.source).splitlines(), 1):
                print(f"{number:4} | {line}")
    for outcome, count in outcomes.most_common():
        print(f"{count:4}  {outcome or 'UNEXPLAINED'}")
    return int(None in outcomes)


if __name__ == "__main__":
    sys.exit(main())
