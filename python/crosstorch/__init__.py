"""Turns a PyTorch model into a small program or library for another device, and checks it against Python.

    import crosstorch

    crosstorch.deploy(model, (x,), "raspberry-pi-4", "ship")

Importing this package does not import torch.
"""

from .api import deploy
from .command import Error

__all__ = ["Error", "deploy"]
