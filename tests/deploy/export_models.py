"""Writes the small models and inputs of deploy_test.cpp into the current folder."""

import numpy
import torch
from PIL import Image
from slim_model import Layers
from torch.jit._script import script


class Small(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = torch.nn.Conv2d(3, 4, 3, padding=1)
        self.embedding = torch.nn.Embedding(10, 4)
        self.linear = torch.nn.Linear(4, 5)

    def forward(self, image, ids, gain: float = 2.0):
        features = self.convolution(image).relu()
        scores = self.linear(features.mean((2, 3)) + self.embedding(ids)).tanh() * gain
        return {"scores": scores, "best": scores.argmax(1)}, features


class WithSlimLayers(Small):
    def __init__(self):
        super().__init__()
        self.layers = Layers()
        self.kernel = torch.nn.Parameter(torch.randn(8, 8, 3, 3) / 8)

    def forward(self, image, ids, gain: float = 2.0):
        return super().forward(image, ids, gain), self.layers(image.contiguous(), self.kernel + image.mean())


class Chaotic(torch.nn.Linear):
    """Rounding decides the first output, one of whose elements is huge."""

    def forward(self, x):
        return torch.sin(super().forward(x) * 1e7).masked_fill(torch.arange(16) == 0, -1e9), x + 1


class Brightness(torch.nn.Module):
    def forward(self, photo):
        return photo.float().mean((0, 2))


class ComplexFactors(torch.nn.Embedding):
    """It needs libtorch, and has state, a guard, random numbers and an operator that takes a string."""

    def forward(self, ids):
        rows = super().forward(ids if ids.shape[0] % 4 == 0 else ids[1:])
        self.weight.mul_(0.5)
        return rows, torch.linalg.qr(self.weight[:, :4] * 1j, "r").R.abs(), rows[0] + torch.randn(256)


class Eigenvalues(torch.nn.Module):
    def forward(self, x):
        return torch.linalg.eigvals(x).abs().cumsum(0)


def save(model, name, *inputs, shapes=None):
    with torch.no_grad():
        torch.export.save(torch.export.export(model.eval(), inputs, dynamic_shapes=shapes), name)


torch.manual_seed(0)
save(Chaotic(300, 16), "chaotic.pt2", torch.randn(4, 300))
save(Eigenvalues(), "eigenvalues.pt2", torch.randn(3, 3))
save(ComplexFactors(10, 256), "factors.pt2", torch.randint(10, (512,)), shapes=[{0: torch.export.Dim.AUTO}])
numpy.save("bad-ids.npy", numpy.arange(512) % 11)
save(Brightness(), "brightness.pt2", torch.zeros(3, 5, 9, dtype=torch.uint8), shapes=[{2: torch.export.Dim.DYNAMIC}])
Image.fromarray(torch.randint(256, (5, 20, 3), dtype=torch.uint8).numpy()).save("photo.jpg")
numpy.save("brightness.npy", numpy.array(Image.open("photo.jpg")).mean((1, 2), dtype="f4"))

# Both models get the same weights in the layers that they share.
torch.manual_seed(1)
larger = WithSlimLayers().eval()
torch.manual_seed(1)
model = Small().eval()
image, ids = torch.randn(3, 3, 8, 8), torch.tensor([1, 9, 4])
batch = torch.export.Dim("batch", max=8)
# The example is not contiguous, and the inputs that infer gets are.
example = (image.to(memory_format=torch.channels_last), ids)
shapes = {"image": {0: batch}, "ids": {0: batch}, "gain": None}
torch.export.save(torch.export.export(larger, example, {"gain": 2.0}, dynamic_shapes=shapes), "small.pt2")
script(model).save("small.pt")

numpy.save("image.npy", image[:1].numpy())
numpy.save("ids.npy", ids[:1].numpy())
numpy.save("fortran.npy", numpy.asfortranarray(image[:1].numpy()))
numpy.save("big-endian.npy", image[:1].numpy().astype(">f4"))
with open("version-2.npy", "wb") as file:
    numpy.lib.format.write_array(file, image[:1].numpy(), version=(2, 0))
numpy.save("double.npy", image[:1].double().numpy())
numpy.save("three-ids.npy", ids.numpy())
numpy.save("scores.npy", model(image[:1], ids[:1])[0]["scores"].detach().numpy())
