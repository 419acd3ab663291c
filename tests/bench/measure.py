"""Runs the contenders of a row in alternation, for wall time and peak memory."""

import contextlib
import ctypes
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36
CACHE_VARIABLES = ["KERNJOB_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME"]


class Usage(NamedTuple):
    """What all of a run's processes hold at one moment."""

    seconds: float
    bytes: int
    open_files: int


@dataclass
class Contender:
    """One way to do a row's work, and what was measured of it."""

    name: str
    #: None where it is not installed.
    command: list[str] | None
    #: A pattern that the output of a successful run holds, at least `proofs` times.
    proof: str
    proofs: int = 1
    #: Of the contenders that share a name, the table shows the fastest.
    variant: str = ""
    #: The exit code of a run that did its work.
    status: int = 0
    #: A folder that it writes, which is removed before each run.
    fresh: str | None = None
    failed: bool = False
    seconds: list[float] = field(default_factory=list)
    course: list[Usage] = field(default_factory=list)

    @property
    def peak_bytes(self) -> int:
        return max((usage.bytes for usage in self.course), default=0)

    @property
    def median(self) -> float | None:
        return statistics.median(self.seconds) if self.seconds and not self.failed else None


def measure(
    contenders: list[Contender], folder: Path, environment: dict[str, str], purposes: list[str], caches: Path
) -> None:
    """Runs each contender for each purpose, and fills in its figures. A run that fails voids them all.

    A purpose is `warm-up`, `time`, `memory` or both. With `cold` before it, the caches are emptied first.
    """
    # Workers that outlive their parent become our children, so that they can be counted and waited for.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    for purpose in purposes:
        for contender in contenders:
            if contender.command is None or contender.failed:
                continue
            own = caches / contender.name.partition(",")[0]
            environment = environment | {name: str(own / name) for name in CACHE_VARIABLES}
            if purpose.startswith("cold"):
                shutil.rmtree(own, ignore_errors=True)
            if contender.fresh:
                shutil.rmtree(folder / contender.fresh, ignore_errors=True)
            for name in CACHE_VARIABLES:
                (own / name).mkdir(parents=True, exist_ok=True)
            log = folder / "output.log"
            log.write_text("")
            with log.open("a") as out:
                start = time.perf_counter()
                process = subprocess.Popen(
                    contender.command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=out
                )
                if "memory" in purpose:
                    contender.course = sample()
                status = process.wait()
                end = time.perf_counter()
            wait_for_orphans()
            if "time" in purpose:
                contender.seconds.append(end - start)
            output = log.read_text(errors="replace")
            if status != contender.status or len(re.findall(contender.proof, output)) < contender.proofs:
                contender.failed = True
                print(f"{contender.name} failed, with exit code {status}:\n{output[-3000:]}", file=sys.stderr)


def sample() -> list[Usage]:
    """Samples all our descendants until they end. PSS counts a page that they share once."""
    import psutil  # The sanitizer's rows sample nothing, and run without it.

    course: list[Usage] = []
    start = time.perf_counter()
    while True:
        usages = []
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    usages.append((process.memory_full_info().pss, process.num_fds()))
        if not usages:
            return course
        elapsed = time.perf_counter() - start
        course.append(Usage(elapsed, *map(sum, zip(*usages, strict=True))))
        time.sleep(max(0.002, elapsed / 200))


def wait_for_orphans() -> None:
    """Keeps one run's leftover work out of the next run's time."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
