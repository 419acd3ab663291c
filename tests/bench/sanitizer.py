"""Kernel time with every access checked: by kernjob, by Oclgrind and by NVIDIA's compute-sanitizer."""

import json
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from machine import PEERS, Machine
from rows import WORK
from table import markdown, verdict

KERNELS = ["saxpy", "stencil", "product", "reduction"]
PLAIN, CHECKED, OCLGRIND, CUDA = "As written", "kernjob", "Oclgrind", "CUDA, as written"
CUDA_TOOLS = ["memcheck", "racecheck"]
LONGEST_RUN_SECONDS = 45


class Sides(NamedTuple):
    """The side of the arrays. A slow tool gets smaller ones, so times are compared for each operation."""

    side: int
    product_side: int

    def operations(self, kernel: str) -> int:
        return self.product_side**3 if kernel == "product" else self.side**2


#: All of a GPU's sizes fill an H100.
GPU, CUDA_SIDES, CPU, SIMULATED = Sides(8192, 2048), Sides(4096, 512), Sides(2048, 512), Sides(128, 48)


@dataclass
class Costs:
    """The seconds of each kernel under each tool."""

    seconds: dict[str, dict[str, float]] = field(default_factory=dict)
    sides: dict[str, Sides] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)

    def add(self, tool: str, sides: Sides, runs: list[dict[str, float]]) -> None:
        self.seconds[tool] = {kernel: statistics.median(run[kernel] for run in runs) for kernel in KERNELS}
        self.sides[tool] = sides

    def ratios(self, tool: str, base: str) -> list[float]:
        def each(name: str, kernel: str) -> float:
            return self.seconds[name][kernel] / self.sides[name].operations(kernel)

        return [each(tool, kernel) / each(base, kernel) for kernel in KERNELS]


def run(command: list[str], folder: Path) -> str:
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=True, timeout=LONGEST_RUN_SECONDS
    ).stdout


def job_times(command: list[str], sides: Sides, folder: Path) -> dict[str, dict[str, float]]:
    """The report's times of each case. Every case must pass."""
    settings = [f"--set={name}={value}" for name, value in sides._asdict().items()]
    report = json.loads(run([*command, str(WORK / "checked.job.toml"), *settings, "-j1", "--json=-"], folder))
    return {case["name"]: case["times"] for case in report["cases"]}


def time_kernjob(costs: Costs, machine: Machine, folder: Path, runs: int) -> None:
    sides = GPU if machine.is_gpu else CPU
    command = [machine.kernjob_path, "test", "--sanitize", f"--device={machine.device['id']}"]
    _warm_up, *reports = (job_times(command, sides, folder) for _ in range(1 + runs))
    for tool, key in [(PLAIN, "kernels"), (CHECKED, "checked_kernels")]:
        costs.add(tool, sides, [{name: times[key] for name, times in report.items()} for report in reports])


def time_oclgrind(costs: Costs, machine: Machine, folder: Path, _runs: int) -> None:
    command = ["oclgrind", "--data-races", "--uninitialized", machine.kernjob_path, "test", "--no-sanitize"]
    report = job_times([*command, "--no-cache"], SIMULATED, folder)
    costs.add(OCLGRIND, SIMULATED, [{name: times["kernels"] for name, times in report.items()}])


def time_cuda(costs: Costs, _machine: Machine, folder: Path, _runs: int) -> None:
    run(["nvcc", "-O3", "-std=c++17", "-arch=native", "-o", "with_cuda", str(PEERS / "with_cuda.cu")], folder)
    for tool in [CUDA, *CUDA_TOOLS]:
        prefix = [] if tool == CUDA else ["compute-sanitizer", "--error-exitcode", "1", "--tool", tool]
        output = run([*prefix, "./with_cuda", *map(str, CUDA_SIDES), "1" if prefix else "100"], folder)
        costs.add(tool, CUDA_SIDES, [{name: float(time) for name, time in re.findall(r"(\w+) took (\S+)", output)}])


def measure(machine: Machine, folder: Path, runs: int) -> Costs:
    """A tool that fails leaves the figures of the others."""
    if not machine.no_sanitize:
        return Costs(absent=["kernjob's sanitizer"])
    costs = Costs()
    tools: list[tuple[str, Callable[[Costs, Machine, Path, int], None], list[str]]]
    tools = [(CHECKED, time_kernjob, []), (OCLGRIND, time_oclgrind, ["oclgrind"])]
    if machine.is_gpu:
        tools.append(("compute-sanitizer", time_cuda, ["nvcc", "compute-sanitizer"]))
    for name, time, needs in tools:
        if missing := [program for program in needs if not shutil.which(program)]:
            costs.absent += missing
            continue
        try:
            time(costs, machine, folder, runs)
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            costs.failed.append(name)
            print(f"{error}\n{str(error.stderr or error.stdout or '')[-3000:]}", file=sys.stderr)
    return costs


def table(costs: Costs, is_gpu: bool) -> str:
    def number(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"

    header = ["Kernel time", *KERNELS, "Geometric mean", "Worst for kernjob", "Target"]
    lines = [header, ["---"] * len(header)]
    for tool, seconds in costs.seconds.items():
        title = f"{tool}, sides of {costs.sides[tool].side} and {costs.sides[tool].product_side}"
        lines.append([title, *(f"{number(seconds[kernel] * 1e3)} ms" for kernel in KERNELS), "", "", ""])
    pairs = [(CHECKED, PLAIN), (OCLGRIND, CHECKED), *((tool, base) for base in (CUDA, CHECKED) for tool in CUDA_TOOLS)]
    for tool, base in pairs:
        if not {tool, base} <= costs.seconds.keys():
            continue
        ratios = costs.ratios(tool, base)
        mean, worst, target = statistics.geometric_mean(ratios), max(ratios) if tool == CHECKED else min(ratios), ""
        if tool == CHECKED and is_gpu:
            target = f"{verdict('mean within 3×', mean <= 3)}; {verdict('worst within 10×', worst <= 10)}"
        elif tool == OCLGRIND:
            target = verdict("mean of 300×", mean >= 300)
        lines.append([f"{tool} ÷ {base}", *(f"{number(ratio)}×" for ratio in [*ratios, mean, worst]), target])
    for state, names in [("absent", costs.absent), ("**failed**", costs.failed)]:
        lines += [[name, state, *[""] * (len(header) - 2)] for name in names]
    return f"{markdown(lines)}\n\nThe second side is the product's. Ratios are of the time for each operation."
