#!/usr/bin/env python3
"""Measures the bundles of the slim runtime against libtorch, ONNX Runtime and ExecuTorch, for docs/slim.md.

The parts are `bundles` (deploys the models), `peers` (converts them), `speed` (on this machine, which must be x86-64)
and `instructions` (needs a QEMU with TCG plugins, such as Debian 12's). The last two read what the first two wrote.
The python3 on PATH needs the packages that workloads/deploy_models.py and workloads/deploy_peers.py name.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import deploy_speed
import record
from deploy_speed import ARM, MODELS, WORKLOADS, X86, Work
from instructions import build_counter, system_calls

PAGE = "docs/slim.md"
# The numbers of these system calls on aarch64.
WRITES, CLOCK = (64, 66), 113


def deploy(tool: Path, work: Work, model: str, target: str, runtime: str) -> dict[str, int]:
    """Returns the tool's report. The other parts compare the bundle's results with those of the other runtimes."""
    flags = ["--json", "--no-verify", f"--{runtime}"]
    bundle = work.bundle(model, target, runtime)
    report = json.loads(record.output_of(tool, "deploy", work.model(model), target, "-o", bundle, *flags))
    if report["runtime"] != runtime:
        raise SystemExit(f"{model} is not slim: the runtime lacks {report['missing']}")
    return dict(report)


def bundles(tool: Path, work: Work) -> None:
    rows = []
    for model, title in MODELS.items():
        reports = [deploy(tool, work, model, target, "slim") for target in (ARM, X86)]
        sizes = [reports[0]["weight_bytes"], *(report["bytes"] - report["weight_bytes"] for report in reports)]
        rows.append([title, *(f"{size / 1e6:.1f}" for size in sizes)])
    header = ["MB", "Weights", f"The rest, `{ARM}`", f"The rest, `{X86}`"]
    record.write_section(PAGE, "bundles", f"{record.table(header, rows)}\n\nMeasured at {record.commit()}.")


def peers(tool: Path, work: Work) -> None:
    """Makes what is missing of the other runtimes' models. They do not depend on the slim runtime."""
    for model in MODELS:
        for suffix in deploy_speed.PEERS.values():
            if not (result := work.converted(model, suffix)).exists():
                record.output_of("python3", WORKLOADS / "deploy_peers.py", "convert", work.model(model), result)
        for target in (X86, ARM):
            if not work.bundle(model, target, "libtorch").exists():
                deploy(tool, work, model, target, "libtorch")


def speed(_: Path, work: Work) -> None:
    note = f"Measured at {record.commit()} with torch {work.torch}, on {record.machine()}."
    record.write_section(PAGE, "speed", f"{deploy_speed.measure(work)}\n{note}")


def emulate(work: Work, model: str, runtime: str) -> Path:
    """Returns a folder with the Arm bundle's outputs and its system calls. It is kept until the bundle changes."""
    bundle = work.bundle(model, ARM, runtime)
    folder = bundle.with_name(f"{bundle.name}-emulated")
    calls = folder / "calls.txt"
    if calls.exists() and calls.stat().st_mtime > bundle.stat().st_ctime:
        return folder
    with tempfile.TemporaryDirectory() as scratch:
        plugin = build_counter(Path(scratch))
        command: list[str | Path] = [
            "qemu-aarch64",
            "-cpu",
            "cortex-a72",
            "-L",
            work.folder / "sdk/sysroot",
            "-plugin",
            plugin,
        ]
        command += ["-E", "OMP_NUM_THREADS=1", "-E", "OPENBLAS_NUM_THREADS=1"]
        command += [bundle / "infer", "-o", folder, "--repeat", "1", *work.inputs(model)]
        log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    calls.write_text(log)
    return folder


def count_instructions(folder: Path) -> int:
    """Counts one run after the first. infer reads the clock before and after it, once it has written the outputs."""
    calls = system_calls((folder / "calls.txt").read_text())
    # The last write prints the time. Some libraries read the clock after it, when the process ends.
    printed = max(count for number, count in calls if number in WRITES)
    end = max(count for number, count in calls if number == CLOCK and count < printed)
    written = max(count for number, count in calls if number in WRITES and count < end)
    return end - min(count for number, count in calls if number == CLOCK and count > written)


def instructions(tool: Path, work: Work) -> None:
    # The libraries choose their kernels by /proc and /sys, which an SDK's sysroot holds for the emulated CPU.
    flags = ["--without", "torch,torchvision,opencv", "--with", "crosstorch-runtime", "--no-verify"]
    record.output_of(tool, "build", ARM, "-o", work.folder / "sdk", *flags)
    rows = []
    for model, title in MODELS.items():
        if not work.bundle(model, ARM, "libtorch").exists():
            rows.append([title, f"{count_instructions(emulate(work, model, 'slim')) / 1e6:,.0f}", "not measured", ""])
            continue
        folders = [emulate(work, model, runtime) for runtime in ("slim", "libtorch")]
        deploy_speed.require_same(folders[0] / "0.npy", folders[1] / "0.npy")
        slim, libtorch = map(count_instructions, folders)
        rows.append([title, f"{slim / 1e6:,.0f}", f"{libtorch / 1e6:,.0f}", f"{slim / libtorch:.2f}"])
    header = ["Millions of instructions", "Slim", "libtorch bundle", "Ratio"]
    record.write_section(PAGE, "instructions", f"{record.table(header, rows)}\n\nMeasured at {record.commit()}.")


PARTS = {part.__name__: part for part in (bundles, peers, speed, instructions)}


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("work", type=lambda text: Path(text).resolve(), help="a folder for the models and bundles")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all, in order")
    arguments = parser.parse_args()
    work = Work(arguments.work)
    for model in MODELS:
        if not work.model(model).exists():
            record.output_of("python3", WORKLOADS / "deploy_models.py", work.folder, model)
    for name in arguments.part or PARTS:
        PARTS[name](arguments.tool, work)


if __name__ == "__main__":
    main()
