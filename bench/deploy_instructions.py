#!/usr/bin/env python3
"""Counts the instructions of float32 models on emulated Arm cores, in crosstorch and in ONNX Runtime's aarch64 library.

It needs a QEMU with TCG plugins, such as Debian 12's, and the same python3 as deploy_speed.py. The counts are kept in
the folder, because a large model takes minutes.
"""

import importlib.metadata
import subprocess
import zipfile
from pathlib import Path

import deploy_work
import numpy
import record
from deploy_work import MODELS, Work, first_output, require_same
from instructions import MARK, WORKLOADS, build_counter, system_calls

TARGETS = {"cortex-a72": "raspberry-pi-4", "cortex-a76": "raspberry-pi-5"}
# These run once and not twice. crosstorch's count then includes starting the program and packing the weights.
LARGE = ("dinov2", "whisper", "detr")
# The numbers of these system calls on aarch64.
WRITES, CLOCK = (64, 66), 113
VERSION = importlib.metadata.version("onnxruntime")


def sdk_for(work: Work, cpu: str) -> Path:
    """The libraries choose their kernels by /proc and /sys, which an SDK's sysroot holds for the emulated CPU."""
    if not (sdk := work.folder / f"sdk-{cpu}").exists():
        flags = ["--without", "torch,torchvision,opencv", "--with", "crosstorch-kernels", "--no-verify"]
        record.output_of(work.tool, "build", TARGETS[cpu], "-o", sdk, *flags)
    return sdk


def emulate(work: Work, cpu: str, log: Path, *command: str | Path) -> list[tuple[int, int]]:
    if not log.exists():
        qemu: list[str | Path] = ["qemu-aarch64", "-cpu", cpu, "-L", sdk_for(work, cpu) / "sysroot"]
        # ONNX Runtime would start threads that report to its maker.
        qemu += ["-plugin", build_counter(work.folder), "-E", "ORT_DISABLE_TELEMETRY=1"]
        log.write_text(subprocess.run([*qemu, *command], check=True, capture_output=True, text=True).stderr)
    return system_calls(log.read_text())


def count_ours(work: Work, model: str, cpu: str) -> tuple[int, Path]:
    """Also returns the folder of the outputs."""
    # The result is compared with ONNX Runtime's, so the deploy does not run the model too.
    bundle = work.bundle(model, TARGETS[cpu], "--no-verify")
    outputs = bundle.with_suffix(".outputs")
    options: list[str | Path] = ["--threads", "1", "-o", outputs, *([] if model in LARGE else ["--repeat", "1"])]
    calls = emulate(work, cpu, bundle.with_suffix(".calls"), bundle / "infer", *options, *work.inputs(model))
    if model in LARGE:
        return calls[-1][1], outputs
    # infer reads the clock before and after the second run, and prints before and after that.
    printed = max(count for number, count in calls if number in WRITES)
    end = max(count for number, count in calls if number == CLOCK and count < printed)
    written = max(count for number, count in calls if number in WRITES and count < end)
    return end - min(count for number, count in calls if number == CLOCK and count > written), outputs


def onnx_runner(work: Work, cpu: str) -> Path:
    folder = work.folder / f"onnxruntime-{VERSION}-aarch64"
    if not (folder / "run").exists():
        platform = ["--no-deps", "--only-binary=:all:", "--platform", "manylinux_2_28_aarch64"]
        record.output_of("python3", "-m", "pip", "download", *platform, "-d", folder, f"onnxruntime=={VERSION}")
        library = folder / "libonnxruntime.so.1"
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            library.write_bytes(wheel.read(f"onnxruntime/capi/libonnxruntime.so.{VERSION}"))
        compiler = sdk_for(work, cpu) / "bin/crosstorch-cc"
        record.output_of(compiler, WORKLOADS / "deploy_ort.c", library, "-Wl,-rpath,$ORIGIN", "-o", folder / "run")
    return folder / "run"


def count_onnx_runtime(work: Work, model: str, cpu: str, outputs: Path) -> int:
    """Takes the form with fused operators if the model has one."""
    file = min(work.onnx_files(model), key=lambda each: each.stem != "fused")
    expected, result = first_output(outputs), file.with_name(f"{cpu}.output")
    if not (log := result.with_suffix(".calls")).exists():
        result.write_bytes(bytes(expected.nbytes))
    runs = "1" if model in LARGE else "2"
    calls = emulate(work, cpu, log, onnx_runner(work, cpu), file, runs, result, *work.inputs(model))
    require_same(expected, numpy.fromfile(result, expected.dtype), str(file))
    *_, start, end = (count for number, count in calls if number == MARK)
    return end - start


def cell(work: Work, model: str, cpu: str) -> str:
    ours, outputs = count_ours(work, model, cpu)
    return f"**{ours / 1e6:,.0f}** / {count_onnx_runtime(work, model, cpu, outputs) / 1e6:,.0f}"


def main() -> None:
    parser = deploy_work.parser(__doc__)
    parser.add_argument("--skip", action="append", default=[], metavar="MODEL:CPU", help="as in whisper:cortex-a76")
    arguments = parser.parse_args()
    work = Work(arguments.tool, arguments.folder)
    rows = [
        [title, *("not run" if f"{model}:{cpu}" in arguments.skip else cell(work, model, cpu) for cpu in TARGETS)]
        for model, title in MODELS.items()
    ]
    header = ["Millions of instructions, **crosstorch** / ONNX Runtime", "Cortex-A72", "Cortex-A76"]
    cases = [(model, cpu) for model in MODELS for cpu in TARGETS if f"{model}:{cpu}" not in arguments.skip]
    commits = ", ".join(dict.fromkeys(work.report(model, TARGETS[cpu])["commit"] for model, cpu in cases))
    note = (
        f"Counted under QEMU with NEON at {commits}, with ONNX Runtime"
        f" {VERSION}. For the last three models, crosstorch's count includes its start."
    )
    record.write_section("docs/benchmarks.md", "arm-instructions", f"{record.table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
