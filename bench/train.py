#!/usr/bin/env python3
"""Trains three models with `deploy --train` and with eager PyTorch, and records the figures in docs/benchmarks.md.

It needs an x86-64-v3 machine, and a python3 on PATH for bench/workloads/train_models.py. The bundles and the
comparison of 20 steps are kept in FOLDER, so a second run only times.
"""

import itertools
import json
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import record
from library import deploy, measured

WORKLOAD = record.CHECKOUT / "bench/workloads/train_models.py"
# The title, and the number of steps that are timed.
MODELS = {
    "resnet18": ("ResNet-18, last layer", 10),
    "mobilenetv2": ("MobileNetV2", 8),
    "transformer": ("Transformer", 20),
}
HEADER = ["Model", "Batch", "Loss differs", "Weights differ", "Bundle, MB", "Step, ms", "Peak memory, MB"]


def in_torch(folder: Path, *words: str) -> tuple[Any, float]:
    output, usage = measured(folder, "python3", WORKLOAD, words[0], folder.name, *words[1:])
    return json.loads(output), usage.ru_maxrss / 1024


def prepare(tool: Path, folder: Path) -> Any:
    if not (result := folder / "prepared.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        settings, _ = in_torch(folder, "export")
        report = deploy(tool, folder, "model.pt2", "x86-64-v3", "--on", "native", "--train")
        words = ["--json", "--no-shuffle", "--lr", str(settings["rate"]), "-o", "tuned.safetensors", "x.npy", "y.npy"]
        (folder / "losses.json").write_text(measured(folder, "ship/train", *words)[0])
        c_library = sum(each.lstat().st_size for each in (folder / "ship/lib").iterdir())
        size = {"bytes": report["bytes"] - report["weight_bytes"] - c_library, "torch_release": report["torch"]}
        size["commit"] = record.commit()
        result.write_text(json.dumps(settings | size | in_torch(folder, "follow")[0]))
    return json.loads(result.read_text())


def time_bundle(folder: Path, steps: int, settings: Any) -> tuple[float, float]:
    """With one batch as the data, train prints a line after each step."""
    cut = f"import numpy\nfor n in 'xy': numpy.save(n + '1.npy', numpy.load(n + '.npy')[:{settings['batch']}])"
    measured(folder, "python3", "-c", cut)
    (folder / "timed.safetensors.checkpoint").unlink(missing_ok=True)
    words = ["--epochs", str(steps), "--lr", str(settings["rate"]), "-o", "timed.safetensors", "x1.npy", "y1.npy"]
    child = subprocess.Popen(["ship/train", *words], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    ends = [time.perf_counter() for _ in child.stderr or []]
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0 or len(ends) != steps:
        raise SystemExit(f"train failed in {folder}")
    return 1000 * statistics.median(b - a for a, b in itertools.pairwise(ends[1:])), usage.ru_maxrss / 1024


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="where the prepared files are kept")
    parser.add_argument("--prepare", choices=MODELS, nargs="+", help="only prepare these models")
    options = parser.parse_args()
    folder = options.folder.resolve()
    prepared = {name: prepare(options.tool.resolve(), folder / name) for name in options.prepare or MODELS}
    if options.prepare:
        print(json.dumps(prepared))
        return
    rows, times, memories, before = [], [], [], []
    for name, (title, steps) in MODELS.items():
        facts = prepared[name]
        ms, megabytes = time_bundle(folder / name, steps, facts)
        eager, eager_megabytes = in_torch(
            folder / name, "time", str(steps), "tuned" if facts["is_tuned_faster"] else ""
        )
        times.append(ms / eager["ms"])
        memories.append(megabytes / eager_megabytes)
        before.append(eager["megabytes_before"])
        apart = [f"{ours:.0e} ({theirs:.0e})" for ours, theirs in zip(facts["bundle"], facts["torch"], strict=True)]
        costs = [f"{ms:.0f} ({eager['ms']:.0f})", f"{megabytes:.0f} ({eager_megabytes:.0f})"]
        rows.append([title, str(facts["batch"]), *apart, f"{facts['bytes'] / 1e6:.1f}", *costs])
    time_share, memory_share = map(statistics.geometric_mean, (times, memories))
    text = (
        f"In brackets is eager PyTorch {facts['torch_release']}. As a geometric mean, a step takes {time_share:.2f} "
        f"of its time and {memory_share:.2f} of its memory, of which it holds {min(before):.0f} to {max(before):.0f} "
        "MB before the first step. The differences after 20 steps of Adam are the largest relative one of a loss, "
        "and the distance of the weights as a share of how far they moved; the brackets compare two runs of PyTorch "
        "with different kernels. The bundle's size leaves out the weights and the C library. "
        f"Measured by `bench/train.py` on {record.machine()}, at {facts['commit']}."
    )
    record.write_section("docs/benchmarks.md", "training", f"{record.table(HEADER, rows)}\n\n{text}")


if __name__ == "__main__":
    main()
