"""The device and the programs that this machine has, and the command that runs each."""

import argparse
import ctypes
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from measure import Contender

PEERS = Path(__file__).resolve().parent / "peers"
PIGLIT = f"/usr/lib/{platform.machine()}-linux-gnu/piglit/bin/cl-program-tester"
CORES = len(os.sched_getaffinity(0))


def common_arguments(runs: int) -> argparse.ArgumentParser:
    """The flags of every script that compares kernjob with peers."""

    def binary(text: str) -> Path:
        if not Path(text).is_file():
            raise argparse.ArgumentTypeError(f"{text} does not exist; run `cargo build --release`")
        return Path(text)

    built = str(Path(__file__).resolve().parents[2] / "target/release/kernjob")
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--kernjob", type=binary, default=built, metavar="PATH", help="default: the release build")
    parser.add_argument("--device", choices=["cpu", "gpu"], help="default: the one that kernjob chooses")
    parser.add_argument("--runs", type=int, choices=range(1, 100), default=runs, metavar="N", help=f"default: {runs}")
    return parser


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def version_of(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def passed(count: int) -> str:
    return rf"\b{count} passed\b"


def build_c_host(scratch: Path) -> str | None:
    """Links to the loader by its path, since only development packages have a libOpenCL.so."""
    if not shutil.which("gcc"):
        return None
    ctypes.CDLL("libOpenCL.so.1")
    loader = re.findall(r"/.*libOpenCL\.so.*", Path("/proc/self/maps").read_text())[0]
    host = str(scratch / "host")
    command = ["gcc", "-O2", "-idirafter", "/usr/local/cuda/include", "-o", host, str(PEERS / "host.c"), loader]
    return host if subprocess.run(command, check=False).returncode == 0 else None


class Machine:
    """Makes contenders that all use one device."""

    def __init__(self, kernjob: Path, device_type: str | None, scratch: Path) -> None:
        self.kernjob_path = str(kernjob.resolve())
        listed = json.loads(output_of(self.kernjob_path, "devices", "--json", "-"))["devices"]
        devices = [entry for entry in listed if not device_type or device_type in entry["device"]["type"]]
        if not devices:
            sys.exit(f"there is no OpenCL device of type {device_type or 'cpu or gpu'}; see `kernjob devices`")
        self.device = max(devices, key=lambda entry: (entry["default"], entry["device"]["max_compute_units"]))
        self.names: list[str] = [self.device["platform"]["name"], self.device["device"]["name"]]
        self.is_gpu = "gpu" in self.device["device"]["type"]
        #: The peers check no access. Release 0.2.0 has no sanitizer, and so no such flag.
        self.no_sanitize = ["--no-sanitize"] if "--no-sanitize" in output_of(self.kernjob_path, "test", "-h") else []
        self.piglit_path = shutil.which("cl-program-tester") or shutil.which(PIGLIT)
        self.host_path = build_c_host(scratch)
        self.environment = os.environ | {
            "PIGLIT_CL_PLATFORM": self.names[0],
            "PIGLIT_CL_DEVICE": self.names[1],
            "PYOPENCL_CTX": ":".join(self.names),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONOPTIMIZE": "",
        }

    def describe(self) -> dict[str, str]:
        """The hardware and the versions."""
        models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
        packages = ["pyopencl", "numpy", "pytest", "pytest-xdist", "kernel_tuner"]
        return {
            "Host": f"{models[0] if models else platform.machine()}, {CORES} cores, {memory:.0f} GiB",
            "Device": f"{self.names[1]} ({self.names[0]}, driver {self.device['device']['driver_version']})",
            "kernjob": output_of(self.kernjob_path, "--version").split()[-1],
            "Python": ", ".join([platform.python_version(), *(f"{p} {version_of(p) or 'absent'}" for p in packages)]),
            "gcc": output_of("gcc", "-dumpfullversion") if self.host_path else "absent",
            "piglit": self.piglit_version(),
        }

    def piglit_version(self) -> str:
        """The tester cannot tell its version; its Debian package can."""
        if self.piglit_path == PIGLIT:
            return output_of("dpkg-query", "--show", "--showformat=${Version}", "piglit")
        return self.piglit_path or "absent"

    def kernjob(self, *arguments: str | Path, cases: int = 1, name: str = "kernjob") -> Contender:
        command = [
            self.kernjob_path,
            "test",
            *self.no_sanitize,
            "--device",
            str(self.device["id"]),
            *map(str, arguments),
        ]
        return Contender(name, command, passed(cases))

    def piglit(self, kernels: list[Path]) -> Contender:
        """Runs the test beside each kernel, two at a time."""
        tests = [str(kernel.with_suffix(".program_test")) for kernel in kernels]
        command = [self.piglit_path or "", *tests]
        if len(tests) > 1:
            listing = kernels[0].with_name("piglit.list")
            listing.write_text("\0".join(tests))
            command = ["xargs", "-0", "-a", str(listing), "-n1", "-P2", command[0]]
        return Contender("piglit", command if self.piglit_path else None, r'"result": "pass"', len(tests))

    def pyopencl(self, work: str, source: Path, *size: int) -> Contender:
        command = [sys.executable, str(PEERS / "with_pyopencl.py"), work, str(source), *map(str, size)]
        return Contender("PyOpenCL", command if version_of("pyopencl") else None, passed(1))

    def pytest(self, count: int) -> list[Contender]:
        """Runs the kernels in `jobs/`, without and with xdist."""
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", str(PEERS / "with_pytest.py")]
        present = version_of("pyopencl") and version_of("pytest")
        contenders = [Contender("pytest", command if present else None, passed(count))]
        if present and version_of("pytest-xdist"):
            # Each process pays for a context, so on many cores a few can beat one for each core.
            for processes in sorted({min(4, CORES), CORES}):
                parallel = [*command, "-p", "xdist", "-n", str(processes)]
                contenders.append(Contender("pytest", parallel, passed(count), variant=f"-n {processes}"))
        return contenders

    def c_host(self, work: str, sources: list[Path], rounds: int = 1) -> Contender:
        command = [self.host_path or "", *self.names, work, str(rounds), *map(str, sources)]
        return Contender("C", command if self.host_path else None, rf"\b{len(sources)} ran\b")
