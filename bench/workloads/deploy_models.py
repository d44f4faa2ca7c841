#!/usr/bin/env python3
"""Saves the models that the deploy benchmarks use, with the torch release of the Python that runs this script.

A model is written as FOLDER/NAME-RELEASE.pt2 (the detector as .pt), and its inputs as FOLDER/NAME.0.npy, NAME.1.npy...
Needs: pip install torch torchvision timm transformers
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy
import timm
import torch
import torchvision

Example = tuple[torch.nn.Module, tuple[torch.Tensor, ...]]
SENTENCES = ["A small program that runs this model on the board, and gives the same numbers as Python does."]


def noise(*shape: int) -> torch.Tensor:
    return torch.from_numpy(numpy.random.default_rng(1).standard_normal(shape, dtype=numpy.float32))


def image() -> torch.Tensor:
    return noise(1, 3, 224, 224)


def resnet18() -> Example:
    return timm.create_model("resnet18.a1_in1k", pretrained=True), (image(),)


def mobilenetv2() -> Example:
    return timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True), (image(),)


class SentenceEncoder(torch.nn.Module):  # type: ignore[misc]
    """Returns a BERT model's token embeddings and their mean over the unmasked tokens."""

    def __init__(self, bert: torch.nn.Module) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        tokens = self.bert(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        mask = attention_mask.unsqueeze(-1).to(tokens.dtype)
        return tokens, (tokens * mask).sum(1) / mask.sum(1)


def minilm() -> Example:
    import transformers

    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokens = tokenizer(SENTENCES, padding="max_length", max_length=32, return_tensors="pt")
    bert = transformers.AutoModel.from_pretrained(name, add_pooling_layer=False)
    return SentenceEncoder(bert), (tokens["input_ids"], tokens["attention_mask"])


class Fields(torch.nn.Module):  # type: ignore[misc]
    """Returns some fields of the result of a model of transformers."""

    def __init__(self, model: torch.nn.Module, *names: str) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, values: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.model(values)
        return tuple(result[name] for name in self.names)


def dinov2() -> Example:
    import transformers

    return Fields(transformers.AutoModel.from_pretrained("facebook/dinov2-small"), "last_hidden_state"), (image(),)


def whisper() -> Example:
    import transformers

    encoder = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    return Fields(encoder, "last_hidden_state"), (noise(1, 80, 3000) / 2,)


def detr() -> Example:
    import transformers

    model = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    return Fields(model, "logits", "pred_boxes"), (noise(1, 3, 320, 320),)


class Detector(torch.nn.Module):  # type: ignore[misc]
    """Scores a box around each cell of ResNet-18's last feature map with its classifier, and keeps the best by nms."""

    def __init__(self) -> None:
        super().__init__()
        resnet = resnet18()[0].eval()
        layers = torch.nn.Sequential(*list(resnet.children())[:-2])
        self.features = torch.jit.trace(layers, image())
        self.classifier = resnet.fc

    def forward(self, image: torch.Tensor) -> dict[str, torch.Tensor]:
        features = self.features(image)[0]
        scores, labels = self.classifier(features.flatten(1).t()).softmax(1).max(1)
        cells = torch.arange(scores.size(0))
        centers = torch.stack([cells % features.size(2), cells // features.size(2)], 1) * 32.0 + 16.0
        boxes = torch.cat([centers - 48.0, centers + 48.0], 1)
        keep = torchvision.ops.nms(boxes, scores, 0.3)
        return {"boxes": boxes[keep], "scores": scores[keep], "labels": labels[keep]}


def detector() -> Example:
    return Detector(), (image(),)


MODELS: dict[str, Callable[[], Example]] = {
    make.__name__: make for make in (resnet18, mobilenetv2, minilm, dinov2, whisper, detr, detector)
}


def save(name: str, folder: Path) -> None:
    model, inputs = MODELS[name]()
    release = "".join(torch.__version__.split(".")[:2])
    if name == "detector":
        torch.jit.script(model.eval()).save(folder / f"{name}-{release}.pt")
    else:
        torch.export.save(torch.export.export(model.eval(), inputs), folder / f"{name}-{release}.pt2")
    for index, tensor in enumerate(inputs):
        numpy.save(folder / f"{name}.{index}.npy", tensor.numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(MODELS), help=f"default: {' '.join(MODELS)}")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names:
        save(name, arguments.folder)


if __name__ == "__main__":
    main()
