#!/usr/bin/env python3
"""Deploys a model of each torchvision family and six published ones with --slim, and records docs/support.md's table.

FOLDER keeps the models and each deploy's report, and a later run repeats only the deploys that have no report there.
The python3 on PATH needs the packages that workloads/sweep_models.py names. This machine must have AVX2.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import record

PC, PI = "x86-64-v3", "raspberry-pi-4"
# Each model's title, and the targets that it goes to.
MODELS = {
    "shufflenet_v2_x0_5": ("ShuffleNetV2", [PC, PI]),
    "swin_t": ("Swin", [PC]),
    "lraspp_mobilenet_v3_large": ("LR-ASPP", [PC, PI]),
    "fasterrcnn_mobilenet_v3_large_320_fpn": ("Faster R-CNN", [PC]),
    "ssdlite": ("SSDLite, with its own `batched_nms`", [PC]),
    "r2plus1d_18": ("R(2+1)D", [PC]),
    "raft_small": ("RAFT", [PC, PI]),
    "whisper": ("whisper-tiny, from sound", [PC]),
    "detr": ("DETR", [PC]),
    "dinov2": ("DINOv2", [PC]),
    "t5": ("T5", [PC, PI]),
    "wav2vec2": ("wav2vec2", [PC]),
    "distilbert": ("DistilBERT", [PC, PI]),
}


def deploy(tool: Path, model: Path, target: str) -> Any:
    """Returns the tool's report, with the size of the bundle beside its weights and its C library."""
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch) / "ship"
        command: list[str | Path] = [tool, "deploy", model, target, "-o", bundle, "--slim", "--json"]
        command += ["--on", "native"] if target == PC else []
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False, cwd=scratch).stdout)
        c_library = sum(file.lstat().st_size for file in bundle.glob("lib/*"))
    if "error" in report:
        return report
    return report | {"rest": report["bytes"] - report["weight_bytes"] - c_library, "commit": record.commit()}


def report_of(tool: Path, model: Path, target: str) -> Any:
    file = model.with_suffix(f".{target}.json")
    if not file.exists():
        report = deploy(tool, model, target)
        if "error" in report:
            return report
        file.write_text(json.dumps(report))
    return json.loads(file.read_text())


def cell(report: Any) -> str:
    if "error" in report:
        return f"failed: {report['error']['message'].splitlines()[0]}"
    return f"{report['rest'] / 1e6:.1f} MB, {report['largest_difference']:.0e}"


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    tool, folder = arguments.tool.resolve(), arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [name for name in MODELS if not any(folder.glob(f"{name}.*"))]:
        record.output_of("python3", record.CHECKOUT / "bench/workloads/sweep_models.py", folder, *missing)
    rows, passed = [], []
    for name, (title, targets) in MODELS.items():
        if (refusal := folder / f"{name}.refused").exists():
            rows.append([title, f"`torch.export` refuses it: {refusal.read_text()}", ""])
            continue
        reports = {target: report_of(tool, folder / f"{name}.pt2", target) for target in targets}
        rows.append([title, *(cell(reports[target]) if target in reports else "" for target in (PC, PI))])
        passed += [report for report in reports.values() if "error" not in report]
    torch, cpus, commits = (dict.fromkeys(each[key] for each in passed) for key in ("torch", "ran_on", "commit"))
    note = f"With torch {', '.join(torch)}, on {' and '.join(cpus)}, at {', '.join(commits)}."
    record.write_section(
        "docs/support.md", "models", f"{record.table(['Model', f'`{PC}`', f'`{PI}`'], rows)}\n\n{note}"
    )


if __name__ == "__main__":
    main()
