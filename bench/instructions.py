#!/usr/bin/env python3
"""Counts the instructions that a source-built libtorch executes on a Cortex-A72, against the official wheel's.

Both programs see the wheel SDK's description of the CPU, so that SDK must be for a board with a Cortex-A72. It needs a
QEMU with TCG plugins, such as Debian 12's.
"""

import itertools
import json
import math
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import record

WORKLOADS = record.CHECKOUT / "bench/workloads"
CPU = "cortex-a72"
# The number of getppid on aarch64. A workload calls it as a mark.
MARK = 173


def build_counter(folder: Path) -> Path:
    record.cpu_seconds("clang-19", "-O2", "-shared", "-fPIC", WORKLOADS / "counter.c", "-o", folder / "counter.so")
    return folder / "counter.so"


def system_calls(log: str) -> list[tuple[int, int]]:
    """Reads the counter's output: each call's number, and the instructions up to it."""
    return [(int(number), int(total)) for number, total in re.findall(r"^call (\d+) (\d+)$", log, re.MULTILINE)]


def run_counted(plugin: Path, cpu: str, root: Path, program: Path) -> tuple[list[int], str]:
    """Runs a program on one thread. Returns the instructions before each mark since the last, and the output."""
    qemu: list[str | Path] = ["qemu-aarch64", "-cpu", cpu, "-L", root, "-plugin", plugin]
    qemu += ["-E", "OPENBLAS_NUM_THREADS=1", "-E", "OMP_NUM_THREADS=1"]
    run = subprocess.run([*qemu, program], check=True, capture_output=True, text=True)
    marks = [total for number, total in system_calls(run.stderr) if number == MARK]
    return [end - start for start, end in itertools.pairwise([0, *marks])], run.stdout


def count(sdk: Path, board: Path, plugin: Path, work: Path) -> dict[str, tuple[int, float]]:
    """Each workload's instructions and its result."""
    toolchain = f"--toolchain={sdk}/toolchain.cmake"
    record.cpu_seconds("cmake", "-G", "Ninja", "-S", WORKLOADS, "-B", work, toolchain, "-DCMAKE_BUILD_TYPE=Release")
    record.cpu_seconds("ninja", "-C", work, "workloads")
    root = work / "root"
    root.mkdir()
    for name, owner in (("usr", sdk), ("lib", sdk), ("proc", board), ("sys", board)):
        (root / name).symlink_to(owner / "sysroot" / name)
    counts, output = run_counted(plugin, CPU, root, work / "workloads")
    results = [line.split("\t") for line in output.splitlines()]
    return {name: (number, float(value)) for (name, value), number in zip(results, counts[1::2], strict=True)}


def describe(sdk: Path) -> str:
    manifest: dict[str, Any] = json.loads((sdk / "sdk.json").read_text())
    torch = next(each for each in manifest["packages"] if each["name"] == "torch")
    return f"torch {torch['version']} from {torch['provider']} for `{manifest['target']}`"


def main() -> None:
    parser = record.parser(__doc__)
    for name in ("source_sdk", "wheel_sdk"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    source, wheel = arguments.source_sdk, arguments.wheel_sdk
    if json.loads((wheel / "sdk.json").read_text())["device"]["qemu_cpu"] != CPU:
        raise SystemExit(f"{wheel} is not for a {CPU}")
    with tempfile.TemporaryDirectory() as scratch:
        plugin = build_counter(Path(scratch))
        own = count(source, wheel, plugin, Path(scratch) / "own")
        official = count(wheel, wheel, plugin, Path(scratch) / "wheel")
    rows = []
    for name, (ours, value) in own.items():
        theirs, expected = official[name]
        if not math.isclose(value, expected, rel_tol=1e-3):
            raise SystemExit(f"{name}: the results differ, {value} and {expected}")
        rows.append([name, f"{ours / 1e6:,.1f}", f"{theirs / 1e6:,.1f}", f"{ours / theirs:.2f}"])
    table = record.table(["Millions of instructions", "crosstorch", "Wheel", "Ratio"], rows)
    note = f"Measured at {record.commit()}, with {describe(source)} and {describe(wheel)}."
    record.write_section("docs/benchmarks.md", "instructions", f"{table}\n\n{note}")


if __name__ == "__main__":
    main()
