#!/usr/bin/env python3
"""Exports the models of bench/model_sweep.py as FOLDER/NAME.pt2, each with its example inputs.

torchvision's models get seeded weights, and the others their published ones. If torch.export refuses a model, the first
words of its message goes to FOLDER/NAME.refused.
Needs: pip install torch torchvision timm transformers scikit-learn
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torchvision
import transformers
from sklearn.datasets import load_sample_image

Example = tuple[torch.nn.Module, tuple[Any, ...]]
SENTENCE = "A small program runs this model on the board, and gives the same numbers as Python does."
DETECTION: dict[str, Any] = {"weights_backbone": None, "num_classes": 5}


class Call(torch.nn.Module):  # type: ignore[misc]
    """Calls `function` with the module and the inputs."""

    def __init__(self, module: torch.nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.module, self.function = module, function

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(self.module, *inputs)


def photograph(size: int, name: str = "china.jpg") -> torch.Tensor:
    pixels = torch.tensor(load_sample_image(name)).permute(2, 0, 1)[None] / 255
    return torch.nn.functional.interpolate(pixels, (size, size), mode="bilinear", antialias=True).contiguous()


def sound(samples: int) -> torch.Tensor:
    seconds = torch.arange(samples) / 16_000
    return torch.sin(2 * torch.pi * (200 + 100 * seconds) * seconds) / 4 + torch.randn(samples) / 50


def fit_batch_norm(model: torch.nn.Module, *inputs: torch.Tensor) -> None:
    """With the initial statistics, a deep network's outputs vanish, and any result would match them."""
    layers = [each for each in model.modules() if isinstance(each, torch.nn.modules.batchnorm._BatchNorm)]
    for layer in layers:
        layer.train().momentum = 1.0
    model(*(torch.cat([each, 1 - each, torch.rand_like(each), each.flip(-1) / 2]) for each in inputs))
    model.eval()


def seeded(name: str, inputs: Callable[[], tuple[torch.Tensor, ...]], **options: Any) -> Example:
    model, example = torchvision.models.get_model(name, **options).eval(), inputs()
    fit_batch_norm(model, *example)
    return model, example


def image() -> tuple[torch.Tensor, ...]:
    return (photograph(224),)


def clip() -> tuple[torch.Tensor, ...]:
    return (torch.stack([photograph(64).roll(2 * frame, -1) for frame in range(8)], 2),)


def raft() -> Example:
    model, example = seeded("raft_small", lambda: (photograph(128), photograph(128).roll(2, -1)))
    return Call(model, lambda flow, first, second: flow(first, second, num_flow_updates=4)[-1]), example


def ssdlite() -> Example:
    """torch.export refuses the post-processing of torchvision's detectors, so this one selects its boxes itself."""
    model, example = seeded("ssdlite320_mobilenet_v3_large", lambda: (photograph(320),), **DETECTION)

    def detect(ssd: Any, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
        images, _ = ssd.transform(pixels)
        features = list(ssd.backbone(images.tensors).values())
        heads = ssd.head(features)
        boxes = ssd.box_coder.decode_single(heads["bbox_regression"][0], ssd.anchor_generator(images, features)[0])
        scores, labels = heads["cls_logits"][0].softmax(1)[:, 1:].max(1)
        scores, best = scores.topk(20)
        keep = torchvision.ops.batched_nms(boxes[best], scores, labels[best], ssd.nms_thresh)
        return boxes[best][keep], scores[keep], labels[best][keep]

    return Call(model, detect), example


def whisper() -> Example:
    """Takes 30 seconds of sound and the start of a transcript, and gives the scores of the next tokens."""
    name = "openai/whisper-tiny"
    model = transformers.WhisperForConditionalGeneration.from_pretrained(name)
    filters = transformers.WhisperFeatureExtractor.from_pretrained(name).mel_filters
    model.filters = torch.nn.Buffer(torch.tensor(filters, dtype=torch.float32).T.contiguous())

    def transcribe(whisper: Any, samples: torch.Tensor, tokens: torch.Tensor) -> Any:
        spectrum = torch.stft(samples, 400, 160, window=torch.hann_window(400), return_complex=True)
        levels = (whisper.filters @ spectrum[..., :-1].abs() ** 2).clamp(min=1e-10).log10()
        features = (torch.maximum(levels, levels.max() - 8) + 4) / 4
        return whisper(features[None], decoder_input_ids=tokens, use_cache=False).logits

    return Call(model, transcribe), (sound(480_000), torch.tensor([[50258, 50259, 50359, 50363]]))


def detr() -> Example:
    model = transformers.AutoModelForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    return Call(model, lambda detr, pixels: detr(pixels)[:2]), (photograph(256) * 4 - 2,)


def dinov2() -> Example:
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    return Call(model, lambda dino, pixels: dino(pixels).last_hidden_state), (photograph(224) * 4 - 2,)


def tokens_of(name: str, text: str) -> Any:
    return transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt")


def t5() -> Example:
    name = "google-t5/t5-small"
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    source = tokens_of(name, f"translate English to German: {SENTENCE}").input_ids
    scores = Call(model, lambda t5, ids, start: t5(ids, decoder_input_ids=start, use_cache=False).logits)
    return scores, (source, tokens_of(name, "<pad> Ein kleines Programm").input_ids)


def wav2vec2() -> Example:
    model = transformers.AutoModelForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    return Call(model, lambda wav2vec2, samples: wav2vec2(samples).logits), (sound(32_000)[None],)


def distilbert() -> Example:
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model, text = transformers.AutoModelForSequenceClassification.from_pretrained(name), tokens_of(name, SENTENCE)
    return Call(model, lambda bert, ids, mask: bert(ids, mask).logits), (text.input_ids, text.attention_mask)


def from_torchvision(name: str, inputs: Callable[[], Any] = image, **options: Any) -> dict[str, Callable[[], Example]]:
    return {name: partial(seeded, name, inputs, **options)}


MODELS: dict[str, Callable[[], Example]] = {
    **from_torchvision("shufflenet_v2_x0_5"),
    **from_torchvision("swin_t"),
    **from_torchvision("lraspp_mobilenet_v3_large", weights_backbone=None),
    **from_torchvision("fasterrcnn_mobilenet_v3_large_320_fpn", **DETECTION),
    **from_torchvision("r2plus1d_18", clip),
    "raft_small": raft,
    **{make.__name__: make for make in (ssdlite, whisper, detr, dinov2, t5, wav2vec2, distilbert)},
}


def save(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    with torch.no_grad():
        model, inputs = MODELS[name]()
        try:
            program = torch.export.export(model.eval(), inputs)
        except Exception as error:
            (folder / f"{name}.refused").write_text(" ".join(str(error).split()[:6]))
            return
    torch.export.save(program, folder / f"{name}.pt2")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+", choices=MODELS)
    arguments = parser.parse_args()
    for name in arguments.names:
        save(name, arguments.folder)


if __name__ == "__main__":
    main()
