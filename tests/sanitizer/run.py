"""Runs the corpus: each faulty kernel must be caught at its marked lines, and each right one must pass.

Other flags, such as `--device gpu` or `--filter race`, go to `kernjob test`.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).resolve().parent
MARK = re.compile(r"// (bounds|alignment|race|barrier|unset|access|arithmetic): ([\w, ]+)$")

Json = dict[str, Any]
Marks = dict[str, str]  # the class of the fault at each FILE:LINE


def read_marks() -> dict[str, Marks]:
    """The marked lines of each kernel."""
    marks: dict[str, Marks] = defaultdict(dict)
    for path in [*CORPUS.glob("*.cl"), *CORPUS.glob("*.h")]:
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if mark := MARK.search(line):
                for kernel in mark[2].split(", "):
                    marks[kernel][f"{path.name}:{number}"] = mark[1]
    return marks


def lines_of(failure: Json) -> set[str]:
    return {f"{Path(place['file']).name}:{place['line']}" for place in failure["places"]}


def complaint(case: Json, marks: Marks | None) -> str | None:
    """What is wrong with the verdict on a case. A right kernel has no marks."""
    if "not_checked" in case:
        return f"not checked: {case['not_checked']}"
    if marks is None:
        return None if case["status"] == "passed" else "a right kernel failed"
    if not marks:
        return "no line is marked"
    findings = [failure for failure in case["failures"] if failure["kind"] == "sanitizer"]
    found = {(line, finding.get("finding")) for finding in findings for line in lines_of(finding)}
    if missed := sorted(marks.items() - found):
        return "missed " + ", ".join(f"{kind} at {line}" for line, kind in missed)
    if any(lines_of(finding).isdisjoint(marks) for finding in findings):
        return "a finding at a line that is right"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--kernjob", default="kernjob", metavar="PATH", help="the binary to test")
    options, flags = parser.parse_known_args()
    command = [options.kernjob, "test", str(CORPUS), "--json", "-", *flags]
    run = subprocess.run(command, check=False, capture_output=True, text=True)
    if run.returncode not in (0, 1):
        print(run.stderr, file=sys.stderr)
        return 1

    marks = read_marks()
    tally: Counter[str] = Counter()
    for case in json.loads(run.stdout)["cases"]:
        values = dict(pair.split("=") for pair in case["name"].split(","))
        faulty = values.get("fault") == "1"
        if case["status"] == "skipped":
            tally["skipped"] += 1
        elif wrong := complaint(case, marks[values["name"]] if faulty else None):
            tally["wrong"] += 1
            print(f"{Path(case['job']).name}[{case['name']}]: {wrong}", file=sys.stderr)
            for failure in case["failures"]:
                title = failure["message"].partition("\n")[0]
                print(f"    {failure['kind']}: {title}", *sorted(lines_of(failure)), file=sys.stderr)
        else:
            tally["caught" if faulty else "passed"] += 1
    print(", ".join(f"{tally[word]} {word}" for word in ("caught", "passed", "skipped", "wrong")))
    return 1 if tally["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
