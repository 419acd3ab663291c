"""Times kernjob beside its peers on the same work, and prints a Markdown table.

Exits with 1 if any run failed. A missed target shows in the table alone.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import sanitizer
from machine import Machine, common_arguments
from measure import measure
from rows import ROWS
from table import table

NAMES = [*ROWS, "sanitizer"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, parents=[common_arguments(runs=5)])
    parser.add_argument("--only", default=",".join(NAMES), metavar="ROW,...", help=f"some of: {', '.join(NAMES)}")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every run's figures")
    arguments = parser.parse_args()
    arguments.only = list(dict.fromkeys(arguments.only.split(",")))
    if unknown := [name for name in arguments.only if name not in NAMES]:
        parser.error(f"no row is called `{unknown[0]}`; the rows are {', '.join(NAMES)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    rows, records = {}, {}
    notes: list[str] = []
    costs = None
    with tempfile.TemporaryDirectory(prefix="kernjob-bench-") as scratch:
        machine = Machine(arguments.kernjob, arguments.device, Path(scratch))
        description = machine.describe()
        for name in arguments.only:
            print(f"measuring {name}", file=sys.stderr)
            folder = Path(scratch, name)
            folder.mkdir()
            if name == "sanitizer":
                costs = sanitizer.measure(machine, folder, arguments.runs)
                records[name] = asdict(costs)
            else:
                row = rows[name] = ROWS[name](machine, folder)
                purposes = row.purposes(arguments.runs)
                measure(row.contenders, folder, machine.environment, purposes, Path(scratch, "caches"))
                records[name] = asdict(replace(row, notes=list)) | {"notes": row.notes()}
                notes += records[name]["notes"]
            # Written after each row, so that an interrupted benchmark keeps what it has.
            if arguments.json:
                figures = {"machine": description, "rows": records}
                arguments.json.write_text(json.dumps(figures, indent=2) + "\n")
    if rows:
        print(table(list(rows.values())))
        print(f"\nWall times are medians of {arguments.runs}; memory is the peak PSS of all processes.\n")
    if costs:
        print(sanitizer.table(costs, machine.is_gpu), end="\n\n")
    for note in notes:
        print(f"- {note}")
    for key, value in description.items():
        print(f"- {key}: {value}")
    failed = any(contender.failed for row in rows.values() for contender in row.contenders)
    return int(failed or bool(costs and costs.failed))


if __name__ == "__main__":
    sys.exit(main())
