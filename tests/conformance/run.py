"""Imports piglit's OpenCL program tests, runs them, and compares each file's verdict with piglit's.

The files come from the installed `piglit` package. `expected.toml` lists every file that does
not simply pass in both tools; piglit itself is run on those, and on any other that we do not pass.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count, devnull
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
FOLDERS = ["tests/cl/program", "generated_tests/cl"]
#: A case of kernjob's JSON report.
Case = dict[str, Any]


class Verdicts(NamedTuple):
    """How one file ends: `pass`, `skip` or `fail`, and for kernjob the kinds of failure and of finding."""

    kernjob: str = "pass"
    piglit: str = "pass"


def find_piglit() -> Path:
    """The folder in which Debian installs piglit."""
    for tester in Path("/usr/lib").glob("*/piglit/bin/cl-program-tester"):
        return tester.parent.parent
    sys.exit("piglit is not installed: install Debian's `piglit` package, or give --piglit")


def find_tests(piglit: Path) -> list[str]:
    """Every program test, as a path below `piglit`."""
    paths = (path for folder in FOLDERS for path in (piglit / folder).rglob("*"))
    tests = (path for path in paths if path.suffix in (".cl", ".program_test"))
    return sorted(str(path.relative_to(piglit)) for path in tests)


def import_tests(kernjob: Path, piglit: Path, tests: list[str], out: Path) -> dict[str, str]:
    """Imports `tests`, and gives the test that each job comes from."""
    command = [str(kernjob), "import", *tests, "--out", str(out)]
    lines = subprocess.run(command, cwd=piglit, stdout=subprocess.PIPE, text=True, check=True)
    pairs = (line.split(" -> ") for line in lines.stdout.splitlines())
    return {job: test for test, job in pairs}


def run_kernjob(kernjob: Path, jobs: dict[str, str], out: Path, device: str) -> dict[str, list[Case]]:
    """The cases of each test. The log and the report are left in `out`."""
    log, report = out / "log.txt", out / "report.json"
    command = [str(kernjob), "test", *jobs, "--device", device, "--json", str(report), "--trace", devnull]
    with log.open("w") as output:
        status = subprocess.run(command, cwd=out, stdout=output, stderr=output, check=False).returncode
    if status not in (0, 1):
        sys.exit(f"{log.read_text(errors='replace')}\nkernjob test exited with {status}")
    cases: dict[str, list[Case]] = {test: [] for test in jobs.values()}
    for case in json.loads(report.read_text())["cases"]:
        cases[jobs[case["job"]]].append(case)
    return cases


def kinds(case: Case) -> list[str]:
    """A finding of the sanitizer comes with its class."""
    return [f"{failure['kind']} {failure.get('finding', '')}".strip() for failure in case["failures"]]


def verdict(cases: list[Case]) -> str:
    """As in piglit, a file passes if a case passes and none fails."""
    note = "; not checked" if any("not_checked" in case for case in cases) else ""
    if failed := {kind for case in cases if case["status"] == "failed" for kind in kinds(case)}:
        return f"fail: {', '.join(sorted(failed))}{note}"
    if any(case["status"] != "skipped" for case in cases):
        return f"pass{note}"
    return "skip" if cases else "did not run"


def print_tally(files: dict[str, list[Case]]) -> None:
    """How far the sanitizer got with the programs, of which each file has one."""
    states: Counter[str] = Counter()
    for test, cases in files.items():
        built = [case for case in cases if case["status"] != "skipped" and "build" not in kinds(case)]
        if reasons := [case["not_checked"] for case in built if "not_checked" in case]:
            print(f"not checked: {test}: {reasons[0].splitlines()[0]}")
            states["not checked"] += 1
        elif built:
            names = (part["name"] for case in built for part in case.get("timeline", []))
            states["checked" if any(name.endswith(" (checked)") for name in names) else "idle"] += 1
    print(f"{states.total()} programs build: {states['checked']} checked, {states['not checked']} not checked,", end="")
    print(f" {states['idle']} launch nothing")
    found = [(test, kind) for test, cases in files.items() for case in cases for kind in kinds(case)]
    findings = [(test, kind) for test, kind in found if kind.startswith("sanitizer")]
    print(f"{len(findings)} findings in {len(dict(findings))} files")
    for kind, count in Counter(kind for _, kind in findings).most_common():
        print(f"{count:4}  {kind}")


def run_piglit(piglit: Path, tests: list[str], platform: str) -> dict[str, str]:
    """piglit's own verdict on each test, with as many running at once as there are cores."""

    def ask(test: str) -> str:
        command = [str(piglit / "bin/cl-program-tester"), test, "-platform", platform]
        result = subprocess.run(command, cwd=piglit, capture_output=True, check=False)
        found = re.search(rb'PIGLIT: \{"result": "(\w+)"', result.stdout)
        return found[1].decode() if found else "crash"

    with ThreadPoolExecutor(cpu_count()) as pool:
        return dict(zip(tests, pool.map(ask, tests), strict=True))


def parse_arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    built = HERE.parent.parent / "target/release/kernjob"
    parser.add_argument("--kernjob", type=Path, default=built, help="the binary to test")
    parser.add_argument("files", nargs="*", metavar="TEXT", help="take only the files whose paths contain one of these")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the jobs, the log and the report")
    parser.add_argument("--sample", action="store_true", help="take only the files of `sample`")
    parser.add_argument("--piglit", type=Path, help="piglit's folder, if it is not Debian's")
    return parser.parse_args()


def main() -> int:
    """Exits with 1 if any verdict is not the expected one."""
    arguments = parse_arguments()
    kernjob = arguments.kernjob.resolve()
    piglit = (arguments.piglit or find_piglit()).resolve()
    table = tomllib.loads((HERE / "expected.toml").read_text())
    expected = {
        file: Verdicts(group["kernjob"], group["piglit"]) for group in table["groups"] for file in group["files"]
    }
    tests = find_tests(piglit)
    if missing := sorted({*expected, *table["sample"]} - set(tests)):
        sys.exit(f"{piglit} lacks {', '.join(missing)}")
    if arguments.sample:
        tests = table["sample"]
    if unknown := [text for text in arguments.files if not any(text in test for test in tests)]:
        sys.exit(f"no file has `{unknown[0]}` in its path")
    tests = [test for test in tests if any(text in test for text in arguments.files or [""])]

    platform = table["platform"]
    with tempfile.TemporaryDirectory() as scratch:
        out = (arguments.keep or Path(scratch, "jobs")).resolve()
        jobs = import_tests(kernjob, piglit, tests, out)
        cases = run_kernjob(kernjob, jobs, out, platform)
        ours = {test: verdict(cases[test]) for test in tests}
        theirs = run_piglit(piglit, [test for test in tests if test in expected or ours[test] != "pass"], platform)

    counts = Counter((ours[test], theirs.get(test, "not asked")) for test in tests)
    for (our, their), count in counts.most_common():
        print(f"{count:4}  kernjob {our}; piglit {their}")
    print_tally(cases)
    found = {test: Verdicts(ours[test], theirs.get(test, "pass")) for test in tests}
    surprises = [test for test in tests if found[test] != expected.get(test, Verdicts())]
    for test in surprises:
        print(f"UNEXPECTED {test}: {found[test]}, not {expected.get(test, Verdicts())}")
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
