"""Measures `--remote`: its transfers beside the bare link's, and a loop of launches on a slow link.

Usage: remote.py [KERNJOB] [PREFIX]

PREFIX is what `--remote` takes, with the same kernjob on the far side's PATH. Without it, the link is
ssh to a throw-away sshd on 127.0.0.1. The loop always runs on this machine, behind a relay that
delays both directions. Exits with 1 if a target is missed.

A transfer's time is the one that kernjob logs. An upload's ends when the link has taken its last
byte, which is early by what the link buffers (2 MiB for ssh). The whole run also makes the input,
allocates, poisons and frees.
"""

import contextlib
import json
import os
import queue
import re
import shlex
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

RUNS = 5
MEGABYTES = [128, 1280]
ROUNDS = [1, 1_000, 100_000]
ROUND_TRIP = 0.2
WORK = Path(__file__).resolve().parent / "work"

# A check brings back the whole buffer, whatever its slice.
TRANSFER = """
[params]
up = 1
down = 1

[programs.touch]
code = "kernel void touch(global const uint *x, global uint *z) { z[0] = x[0]; }"

[buffers]
x = { type = "uint", shape = "up", init = 7 }
z = { type = "uint", shape = "down" }

[[steps]]
kernel = "touch"
global = 1

[[checks]]
buffer = "z"
slice = [":1"]
expect = 7
"""


@contextlib.contextmanager
def local_ssh(folder: Path) -> Iterator[str]:
    """Runs an sshd, and gives the prefix that reaches it."""
    for key in "host", "user":
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "known_hosts").write_text("far " + (folder / "host.pub").read_text())
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        f'PidFile none\nStrictModes no\nAuthenticationMethods publickey\nSetEnv "PATH={os.environ["PATH"]}"\n'
    )
    (folder / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\nIdentitiesOnly yes\nBatchMode yes\n"
        f"UserKnownHostsFile {folder}/known_hosts\nHostKeyAlias far\nConnectionAttempts 5\n"
    )
    # Only root's sshd needs this folder.
    with contextlib.suppress(OSError):
        os.mkdir("/run/sshd")
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "sshd_config"]) as server:
        try:
            yield f"ssh -F {folder}/ssh_config far"
        finally:
            server.terminate()


def run_case(kernjob: str, job: Path, prefix: str, **values: int) -> tuple[float, str]:
    """The time from a case's first input to its last result, and the log of its transfers."""
    settings = [f"--set={name}={value}" for name, value in values.items()]
    command = [kernjob, "test", str(job), "--remote", prefix, "-d", "remote", "--trace=/dev/null", "--json=-"]
    settings.append("--no-sanitize")
    environment = os.environ | {"KERNJOB_LOG": "kernjob_opencl::transfer=debug"}
    run = subprocess.run(command + settings, env=environment, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        sys.exit(run.stderr)
    timeline = json.loads(run.stdout)["cases"][0]["timeline"]
    return sum(part["seconds"] for part in timeline if part["name"] == "run"), run.stderr


def bare_seconds(prefix: str, direction: str, megabytes: int) -> float:
    """The time for `dd` to move as much over a link that is up already."""
    dd = ["dd", "bs=1M", "iflag=fullblock", "status=none", f"count={megabytes}"]
    far = f"echo; read go; {shlex.join(dd)} " + ("of=/dev/null; echo" if direction == "up" else "if=/dev/zero")
    # The script arrives on standard input, so that no prefix can change its quoting.
    with subprocess.Popen([*shlex.split(prefix), "sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as link:
        assert link.stdin and link.stdout
        os.write(link.stdin.fileno(), f"{far}; exit\n".encode())
        os.read(link.stdout.fileno(), 1)
        start = time.perf_counter()
        os.write(link.stdin.fileno(), b"\n")
        if direction == "up":
            subprocess.run([*dd, "if=/dev/zero"], stdout=link.stdin, check=True)
            os.read(link.stdout.fileno(), 1)
        else:
            subprocess.run([*dd, "of=/dev/null"], stdin=link.stdout, check=True)
        return time.perf_counter() - start


def transfers(kernjob: str, folder: Path, prefix: str) -> bool:
    job = folder / "transfer.job.toml"
    job.write_text(TRANSFER)
    print("| Direction | MiB | Bare link, MiB/s | kernjob, MiB/s | Share (target 80%) | Share, whole run |")
    print("|---|--:|--:|--:|--:|--:|")
    shares: list[float] = []
    for direction in "up", "down":
        for size in MEGABYTES:
            samples = []
            for _ in range(RUNS):
                whole, log = run_case(kernjob, job, prefix, **{direction: size << 18})
                (nanoseconds,) = re.findall(rf"\b{size << 20} bytes went {direction} in (\d+) ns", log)
                samples.append((bare_seconds(prefix, direction, size), int(nanoseconds) / 1e9, whole))
            bare, ours, whole = (size / statistics.median(times) for times in zip(*samples, strict=True))
            shares.append(ours / bare)
            figures = f"{bare:.0f} | {ours:.0f} | {ours / bare:.0%} | {whole / bare:.0%}"
            print(f"| {direction} | {size} | {figures} |", flush=True)
    return min(shares) >= 0.8


def loops(kernjob: str) -> bool:
    """The delay that a slow link adds to a case, in round trips, must not grow with its launches."""
    print(f"\n| Launches | No delay, s | {ROUND_TRIP} s a round trip, s | Round trips |\n|--:|--:|--:|--:|")
    trips = []
    for rounds in ROUNDS:
        times = []
        for delay in 0, ROUND_TRIP / 2:
            prefix = shlex.join([sys.executable, str(Path(__file__).resolve()), "--relay", str(delay)])
            runs = [run_case(kernjob, WORK / "count.job.toml", prefix, rounds=rounds)[0] for _ in range(3)]
            times.append(statistics.median(runs))
        trips.append((times[1] - times[0]) / ROUND_TRIP)
        print(f"| {rounds:,} | {times[0]:.3f} | {times[1]:.3f} | {trips[-1]:.1f} |", flush=True)
    return max(trips) < trips[0] + 1


def carry(source: int, target: int, delay: float) -> None:
    """Delivers each piece `delay` after it was sent, however many are on their way."""
    pieces: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def collect() -> None:
        piece = b"first"
        while piece:
            piece = os.read(source, 1 << 20)
            pieces.put((time.monotonic() + delay, piece))

    threading.Thread(target=collect, daemon=True).start()
    with contextlib.suppress(OSError), open(target, "wb", closefd=False) as out:
        while (arrival := pieces.get())[1]:
            time.sleep(max(0, arrival[0] - time.monotonic()))
            out.write(arrival[1])
            out.flush()
    os._exit(0)


def relay(delay: float, command: list[str]) -> None:
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert worker.stdin and worker.stdout
    threading.Thread(target=carry, args=(0, worker.stdin.fileno(), delay)).start()
    carry(worker.stdout.fileno(), 1, delay)


def main() -> None:
    if sys.argv[1:2] == ["--relay"]:
        return relay(float(sys.argv[2]), sys.argv[3:])
    kernjob = Path(sys.argv[1] if len(sys.argv) > 1 else "target/release/kernjob").resolve()
    os.environ["PATH"] = f"{kernjob.parent}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with contextlib.nullcontext(sys.argv[2]) if sys.argv[2:] else local_ssh(folder) as prefix:
            met = [transfers(str(kernjob), folder, prefix), loops(str(kernjob))]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
