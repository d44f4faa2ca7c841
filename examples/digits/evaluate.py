"""Prints the accuracy of tuned.safetensors on the held-out digits, in PyTorch and in the bundle.

The arguments are the command that starts the bundle's infer, such as: qemu-aarch64 -cpu cortex-a72 ship/infer
"""

import subprocess
import sys
import tempfile

import numpy
import torch
from export_model import BATCH, make_model
from safetensors.torch import load_file


def scores_of_bundle(images: numpy.ndarray) -> numpy.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        numpy.save(f"{folder}/x.npy", images)
        command = [*sys.argv[1:], "--weights", "tuned.safetensors", "-o", folder, f"{folder}/x.npy"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return numpy.load(f"{folder}/0.npy")


held_out = numpy.load("held_out.npz")
images, labels = held_out["images"], held_out["labels"]
model = make_model().eval()
model.load_state_dict(load_file("tuned.safetensors"))
with torch.no_grad():
    print(f"PyTorch: {(model(torch.from_numpy(images)).numpy().argmax(1) == labels).mean():.1%}")
scores = numpy.concatenate([scores_of_bundle(images[first : first + BATCH]) for first in range(0, len(images), BATCH)])
print(f"bundle: {(scores.argmax(1) == labels).mean():.1%}")
