#!/usr/bin/env python3
"""Counts the instructions that a source-built libtorch executes, against Debian's of the same version.

Both load the source SDK's OpenBLAS. It needs a QEMU with TCG plugins, such as Debian 12's.
examples/classify/export_model.py makes the model.
"""

import json
import math
import re
import subprocess
import tempfile
from pathlib import Path

import record

WORKLOADS = record.CHECKOUT / "bench/workloads"


def count(sdk: Path, blas: Path, plugin: Path, model: Path, build: Path) -> dict[str, tuple[int, float]]:
    """Each workload's instructions and its result."""
    record.cpu_seconds("cmake", "-G", "Ninja", "-S", WORKLOADS, "-B", build, "--toolchain", sdk / "toolchain.cmake")
    record.cpu_seconds("ninja", "-C", build, "workloads")
    device = json.loads((sdk / "sdk.json").read_text())["device"]
    qemu: list[str | Path] = [
        f"qemu-{device['arch']}",
        "-cpu",
        device["qemu_cpu"],
        "-L",
        sdk / "sysroot",
        "-plugin",
        plugin,
    ]
    for variable in (f"LD_PRELOAD={blas}", "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1"):
        qemu += ["-E", variable]
    run = subprocess.run([*qemu, build / "workloads", model], check=True, capture_output=True, text=True)
    counts = re.findall(r"instructions (\d+)", run.stderr)[1::2]
    results = [line.split("\t") for line in run.stdout.splitlines()]
    return {name: (int(number), float(value)) for (name, value), number in zip(results, counts, strict=True)}


def main() -> None:
    parser = record.parser(__doc__)
    for name in ("source_sdk", "debian_sdk", "model"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    blas = next(arguments.source_sdk.glob("sysroot/usr/lib/*/libopenblas.so"))
    with tempfile.TemporaryDirectory() as scratch:
        plugin = Path(scratch) / "counter.so"
        record.cpu_seconds("clang-19", "-O2", "-shared", "-fPIC", WORKLOADS / "counter.c", "-o", plugin)
        own = count(arguments.source_sdk, blas, plugin, arguments.model, Path(scratch) / "own")
        debian = count(arguments.debian_sdk, blas, plugin, arguments.model, Path(scratch) / "debian")
    rows = []
    for name, (ours, value) in own.items():
        theirs, expected = debian[name]
        if not math.isclose(value, expected, rel_tol=1e-3):
            raise SystemExit(f"{name}: the results differ, {value} and {expected}")
        rows.append([name, f"{ours / 1e6:,.1f}", f"{theirs / 1e6:,.1f}", f"{ours / theirs:.2f}"])
    header = ["Millions of instructions", "crosstorch", "Debian", "Ratio"]
    record.write_section(
        "docs/performance.md", "instructions", f"{record.table(header, rows)}\n\nMeasured at {record.commit()}."
    )


if __name__ == "__main__":
    main()
