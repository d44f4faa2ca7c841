#!/usr/bin/env python3
"""Compiles OpenCV and the first part of libtorch with two distcc workers on loopback, and kills one midway in each.

From those runs and the record of a full source build in the current cache, it estimates the time with more cores.
"""

import contextlib
import json
import os
import re
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import record
from compile import Compile, read_record

LOCAL_CORES = 2
TORCH_EDGES = 210  # c10, QNNPACK, the code generators and the first batches of ATen.
WORTH_SENDING_BYTES = 4000  # As in src/compile/compiler.cpp.


@contextlib.contextmanager
def worker(work: Path) -> Iterator[tuple[str, int]]:
    """Starts a worker, and yields its address and its process group."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (work / "compilers").write_text("/usr/bin/clang-19\n/usr/bin/clang++-19\n")
    command = f"distccd --daemon --no-detach --listen 127.0.0.1 --allow 127.0.0.1 --port {port} --jobs 1".split()
    environment = {"PATH": "/usr/bin", "DISTCC_CMDLIST": str(work / "compilers")}
    daemon = subprocess.Popen(command, env=environment, start_new_session=True)
    try:
        yield f"127.0.0.1:{port}/1", daemon.pid
    finally:
        os.killpg(daemon.pid, signal.SIGKILL)
        daemon.wait()


def progress(cache: Path, package: str) -> tuple[int, int]:
    logs = [log.read_text(errors="replace") for log in cache.glob(f"trees/{package}-{'?' * 12}/build.log")]
    done, total = [("0", "1"), *re.findall(r"^\[ninja (\d+)/(\d+)", "".join(logs), re.MULTILINE)][-1]
    return int(done), int(total)


def build(tool: Path, work: Path, package: str, others: str, stop_at: int | None) -> list[Compile]:
    with worker(work) as (first, doomed), worker(work) as (second, _):
        flags = ["--from", f"{package}=source", "--without", others, "-j", "1", "--workers", f"{first},{second}"]
        running = subprocess.Popen([tool, "build", "cortex-a53", "-o", work / "sdk", *flags], start_new_session=True)
        killed = False
        while running.poll() is None:
            time.sleep(0.5)
            done, total = progress(work / "cache", package)
            if not killed and done >= max(total / 2 if stop_at is None else stop_at * 0.8, 10):
                os.killpg(doomed, signal.SIGKILL)
                killed = True
            if stop_at is not None and done >= stop_at:
                os.killpg(running.pid, signal.SIGINT)
        if not killed or running.returncode != (0 if stop_at is None else -signal.SIGINT):
            raise SystemExit(f"the build of {package} ended with status {running.returncode}")
    return read_record(record.newest_tree(tool, package))


def on_paper(tree: Path, preprocess_seconds: float) -> tuple[float, dict[int, float]]:
    """The share of libtorch's compile time that may be sent, and the minutes of compiling by core count."""
    compiles = read_record(tree)
    rules = json.loads((tree / "accelerator/rules.json").read_text())
    with_header = {group["name"] for group in rules["groups"] if group["header"]}
    followers = {name for batch in rules["batches"] for name in batch["objects"][1:]}
    parse_seconds = statistics.mean(each.seconds for each in compiles if each.result == "header")
    local = leaves = 0.0
    remote = []
    for each in compiles:
        stays = each.result == "header" or each.object in followers
        if not stays and each.group in with_header and each.result != "batched" and each.source.startswith("src/"):
            stays = (tree / each.source).stat().st_size < WORTH_SENDING_BYTES
        if stays:
            local += each.seconds
            continue
        leaves += each.seconds
        local += preprocess_seconds if each.group in with_header else 0.1 * each.seconds
        remote.append(each.seconds + (parse_seconds if each.group in with_header else 0))
    minutes = {cores: max(local / LOCAL_CORES, sum(remote) / cores, max(remote)) / 60 for cores in (16, 64)}
    return leaves / sum(each.seconds for each in compiles), minutes


def main() -> None:
    tool = record.parser(__doc__).parse_args().tool
    # A shell starts background jobs with SIGINT ignored, which the builds would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    full_tree = record.newest_tree(tool, "torch")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        work.chmod(0o755)  # Started as root, distccd becomes another user.
        os.environ |= {"CROSSTORCH_CACHE": str(work / "cache"), "CCACHE_DISABLE": "1"}
        opencv = build(tool, work, "opencv", "torch", None)
        status = json.loads((work / "sdk/sdk.json").read_text())["status"]
        torch = build(tool, work, "torch", "opencv,torchvision", TORCH_EDGES)
    preprocess = statistics.median(each.seconds for each in torch if each.result == "sent" and each.group == "aten")
    share, minutes = on_paper(full_tree, preprocess)
    sent = [f"{sum(each.result == 'sent' for each in run)} of {len(run)} objects" for run in (opencv, torch)]
    rows = [
        ["OpenCV, one worker killed midway", f"`{status}`; workers compiled {sent[0]}"],
        ["The first part of libtorch, likewise", f"no failure; workers compiled {sent[1]}"],
        ["Preprocessing one unit of ATen for a worker", f"{preprocess:.1f} CPU s"],
        ["Share of libtorch's compile time that may leave the machine", f"{share:.0%}"],
        *(
            [f"Compiling libtorch with {cores} remote cores, on paper", f"{value:.1f} min"]
            for cores, value in minutes.items()
        ),
    ]
    note = f"Measured on {record.machine()}, at {record.commit()}."
    record.write_section("docs/benchmarks.md", "workers", f"{record.table(['What', 'Result'], rows)}\n\n{note}")


if __name__ == "__main__":
    main()
