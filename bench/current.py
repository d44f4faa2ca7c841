#!/usr/bin/env python3
"""Measures the SDK of torch 2.16 for a Raspberry Pi 4: the time to make it from cached downloads, and the size of the
bundle of examples/train. Run it on an idle machine."""

import json
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import record

REQUEST = ["raspberry-pi-4", "--os", "bookworm", "--torch", "2.16"]
ROUNDS = 3


def seconds_from_downloads(build: list[str | Path], work: Path) -> float:
    for folder in ("cache/layers", "sdk"):
        shutil.rmtree(work / folder)
    started = time.monotonic()
    record.output_of(*build)
    return time.monotonic() - started


def main() -> None:
    tool = record.parser(__doc__).parse_args().tool.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        os.environ["CROSSTORCH_CACHE"] = str(work / "cache")
        build: list[str | Path] = [tool, "build", *REQUEST, "--no-verify", "-o", work / "sdk"]
        record.output_of(*build)
        times = [seconds_from_downloads(build, work) for _ in range(ROUNDS)]
        program = record.build_example("train", work / "sdk", work / "train")
        bundle = json.loads(
            record.output_of(tool, "bundle", "--sdk", work / "sdk", "-o", work / "ship", program, "--json")
        )
        (work / "empty").mkdir()
        record.output_of("qemu-aarch64", "-cpu", "cortex-a72", "-L", work / "empty", work / "ship/train", folder=work)
    spread = f"{statistics.median(times):.1f} s ({min(times):.1f} to {max(times):.1f})"
    rows = [
        [f"With the downloads cached, before the proof (median of {ROUNDS})", spread],
        ["The bundle of `examples/train`, which trained on an empty root", f"{bundle['bytes'] / 1e6:.0f} MB"],
    ]
    note = f"Measured on {record.machine()}, at {record.commit()}."
    table = record.table([f"`{' '.join(REQUEST)}`", "Result"], rows)
    record.write_section("docs/benchmarks.md", "current", f"{table}\n\n{note}")


if __name__ == "__main__":
    main()
