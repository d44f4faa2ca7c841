"""The folder in which deploy_speed.py and deploy_instructions.py keep models and bundles. It makes what is missing."""

import argparse
import importlib.metadata
import json
from pathlib import Path
from typing import Any

import numpy
import record
from instructions import WORKLOADS

MODELS = {
    "resnet18": "ResNet-18",
    "mobilenetv2": "MobileNetV2",
    "minilm": "MiniLM",
    "dinov2": "DINOv2-small",
    "whisper": "whisper-tiny encoder",
    "detr": "DETR",
}
PEERS = WORKLOADS / "deploy_peers.py"


def parser(description: str | None) -> argparse.ArgumentParser:
    result = record.parser(description)
    result.add_argument(
        "--folder", type=lambda text: Path(text).resolve(), required=True, help="for the prepared files"
    )
    return result


def require_same(ours: Any, theirs: Any, what: str) -> None:
    if ours.size != theirs.size or not abs(ours.flatten() - theirs.flatten()).max() <= 1e-3 * abs(ours).max():
        raise SystemExit(f"{what} gives another result than crosstorch")


class Work:
    def __init__(self, tool: Path, folder: Path) -> None:
        self.tool = tool
        self.folder = folder

    def model(self, name: str) -> Path:
        file = self.folder / f"{name}-{''.join(importlib.metadata.version('torch').split('.')[:2])}.pt2"
        if not file.exists():
            record.output_of("python3", WORKLOADS / "deploy_models.py", self.folder, name)
        return file

    def inputs(self, name: str) -> list[Path]:
        return sorted(self.model(name).parent.glob(f"{name}.?.npy"))

    def bundle(self, name: str, target: str, *options: str) -> Path:
        """Remove the folder `bundles` to measure another version of the tool."""
        bundle = self.folder / "bundles" / f"{name}-{target}"
        if not bundle.with_suffix(".json").exists():
            bundle.parent.mkdir(parents=True, exist_ok=True)
            words: list[str | Path] = ["deploy", self.model(name), target, "-o", bundle, "--slim", "--json", *options]
            report = json.loads(record.output_of(self.tool, *words))
            bundle.with_suffix(".json").write_text(json.dumps(report | {"commit": record.commit()}))
        return bundle

    def report(self, name: str, target: str) -> Any:
        return json.loads(self.bundle(name, target).with_suffix(".json").read_text())

    def onnx_files(self, name: str) -> list[Path]:
        folder = self.folder / f"{name}-onnx"
        if not folder.exists():
            (partial := folder.with_suffix(".partial")).mkdir(parents=True, exist_ok=True)
            record.output_of("python3", PEERS, "onnx", self.model(name), partial)
            partial.rename(folder)
        return sorted(folder.glob("*.onnx"))

    def ncnn_files(self, name: str, tracing_python: str) -> list[Path]:
        """The list is empty if ncnn cannot run the model."""
        folder = self.folder / f"{name}-ncnn"
        if not folder.exists():
            (partial := folder.with_suffix(".partial")).mkdir(parents=True, exist_ok=True)
            record.output_of(tracing_python, PEERS, "trace", name, partial)
            record.output_of("python3", PEERS, "ncnn", partial, *self.inputs(name))
            partial.rename(folder)
        return sorted(folder.glob("*.ncnn.param"))


def first_output(folder: Path) -> Any:
    return numpy.load(folder / "0.npy")
