#!/usr/bin/env python3
"""Exports ResNet-18 with its preprocessing, and saves its class names, for photos.c.

pip install torch timm
./export_model.py
crosstorch deploy classifier.pt2 raspberry-pi-4 --library --name classifier -o ship
"""

from pathlib import Path

import timm
import torch
import torch.nn.functional as F
from timm.data import ImageNetInfo

SIDE = 224


class Classifier(torch.nn.Module):  # type: ignore[misc]
    """Takes a photograph of any size as rows of RGB bytes, and gives the probability of each class."""

    def __init__(self) -> None:
        super().__init__()
        self.network = timm.create_model("resnet18.a1_in1k", pretrained=True)
        self.mean = torch.nn.Buffer(torch.tensor(self.network.pretrained_cfg["mean"])[:, None, None])
        self.deviation = torch.nn.Buffer(torch.tensor(self.network.pretrained_cfg["std"])[:, None, None])

    def forward(self, photo: torch.Tensor) -> torch.Tensor:
        image = F.interpolate(photo.permute(2, 0, 1)[None] / 255, (2 * SIDE, 2 * SIDE), mode="bilinear")
        return F.softmax(self.network((F.avg_pool2d(image, 2) - self.mean) / self.deviation)[0], 0)


def main() -> None:
    torch.manual_seed(0)
    example = torch.randint(256, (300, 400, 3), dtype=torch.uint8)
    sizes = [{0: torch.export.Dim("height", min=32, max=8192), 1: torch.export.Dim("width", min=32, max=8192)}]
    torch.export.save(torch.export.export(Classifier().eval(), (example,), dynamic_shapes=sizes), "classifier.pt2")
    info = ImageNetInfo()
    names = (info.index_to_description(index) for index in range(info.num_classes()))
    Path("classes.txt").write_text("".join(f"{name}\n" for name in names), encoding="utf-8")


if __name__ == "__main__":
    main()
