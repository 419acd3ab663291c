"""The gallery's GEMM, searched by kernjob and by Kernel Tuner."""

import json
import shutil
import sys
from pathlib import Path

from machine import PEERS, Machine, output_of, version_of
from measure import Contender

GEMM = Path(__file__).resolve().parents[2] / "jobs/gemm"
PEER = "Kernel Tuner"
#: These leave a CPU, which compiles slowly, a dozen candidates.
CPU_PINS = ["tile_m=32", "tile_n=32", "tile_k=16"]


class Search:
    """One space, one size and seven timed launches of each candidate, for both."""

    def __init__(self, machine: Machine, folder: Path) -> None:
        self.machine, self.folder = machine, folder
        self.size, self.pins = (1024, []) if machine.is_gpu else (256, CPU_PINS)
        self.job = shutil.copytree(GEMM, folder / "gemm") / "gemm.job.toml"
        flags = ["--samples=7", "--strategy=exhaustive", "--json=kernjob.json", *machine.no_sanitize]
        ours = self.kernjob("tune", self.job, self.pins, *flags)
        script = [sys.executable, str(PEERS / "with_kernel_tuner.py")]
        theirs = [*script, str(self.job), *machine.names, str(self.size), f"{PEER}.json", *self.pins]
        self.contenders = [
            Contender("kernjob", ours, r"\b1 tuned\b"),
            Contender(PEER, theirs if version_of("kernel_tuner") else None, r"\b1 tuned\b"),
        ]

    def kernjob(self, verb: str, job: Path, values: list[str], *flags: str) -> list[str]:
        settings = [f"--set={value}" for value in [*(f"{side}={self.size}" for side in "mnk"), *values]]
        device = f"--device={self.machine.device['id']}"
        return [self.machine.kernjob_path, verb, str(job), device, "--filter=[float", *settings, *flags]

    def notes(self) -> list[str]:
        """Each one's candidates a second, and the two winners timed in alternation."""
        notes: list[str] = []
        counts, winners = set(), []
        for contender in self.contenders:
            if not contender.median:
                return notes
            found = json.loads((self.folder / f"{contender.name}.json").read_text())
            count = len(found["candidates"])
            notes.append(f"{contender.name}: {count} candidates, {count / contender.median:.2f} a second")
            notes[-1] += f"; best {found['best']}"
            counts.add(count)
            winners.append(self.job_with(found["best"], contender.name))
        if len(counts) > 1:
            self.contenders[1].failed = True
            return [*notes, "The two did not search the same space."]
        flags = [f"--against={winners[1]}", "--threshold=1000", "--json=-", "--quiet"]
        timing = json.loads(output_of(*self.kernjob("bench", winners[0], [], *flags)))["cases"][0]["timings"][0]
        ratio = timing["reference"]["ratio"]
        times = f"{ratio['median']:.3f}× the time of {PEER}'s ({ratio['low']:.3f} to {ratio['high']:.3f})"
        return [*notes, f"kernjob's winner takes {timing['seconds']['median'] * 1e3:.3f} ms, {times}"]

    def job_with(self, values: dict[str, int], name: str) -> Path:
        job = self.job.with_name(f"{name}.job.toml")
        params = "".join(f"params.{key} = {value}\n" for key, value in values.items())
        job.write_text(f'extends = ["{self.job.name}"]\n{params}')
        return job
