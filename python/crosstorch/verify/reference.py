"""A model in Python, with state that lasts between calls as in a bundle."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

import torch

from ..compiler.load import Program
from . import torchscript

# The outputs of a call and the inputs that it writes, by the part of their file's name: "0" or "input0".
Results = dict[str, torch.Tensor]


class Reference(ABC):
    def __init__(self) -> None:
        # Each stored tensor and each input passes through this before it is used.
        self.disturb: Callable[[torch.Tensor], torch.Tensor] = lambda tensor: tensor

    @abstractmethod
    def reset(self) -> None: ...

    @abstractmethod
    def call(self, entry: str, inputs: list[torch.Tensor]) -> Results: ...

    def run(self, entry: str, inputs: list[torch.Tensor]) -> Results:
        with torch.no_grad():
            results = self.call(entry, [self.disturb(each).clone() for each in inputs])
        return {name: tensor.clone() for name, tensor in results.items()}


class ExportedReference(Reference):
    def __init__(self, programs: list[Program], state: list[str], written_inputs: dict[str, list[int]]) -> None:
        """`state` holds a name of each tensor that some entry point writes."""
        super().__init__()
        self.programs = {program.name: program for program in programs}
        self.state_names = set(state)
        self.written_inputs = written_inputs
        self.state: dict[str, torch.Tensor] = {}

    def reset(self) -> None:
        self.state.clear()

    def call(self, entry: str, inputs: list[torch.Tensor]) -> Results:
        program = self.programs[entry]
        tensors = []
        for stored in program.stored:
            name = next((name for name in stored.names if name in self.state_names), None)
            if name is not None and name not in self.state:
                self.state[name] = stored.value.clone()
            tensors.append(self.disturb(stored.value) if name is None else self.state[name])
        inputs = [tensor.to(each.dtype) for tensor, each in zip(inputs, program.inputs, strict=True)]
        outputs = {str(index): tensor for index, tensor in enumerate(program.call(tensors + inputs))}
        return outputs | {f"input{index}": inputs[index] for index in self.written_inputs[entry]}


class ScriptReference(Reference):
    def __init__(self, file: Path) -> None:
        super().__init__()
        self.file = file
        self.reset()

    def reset(self) -> None:
        self.model = torchscript.load(self.file)
        for parameter in self.model.parameters():
            parameter.data = self.disturb(parameter.data)

    def call(self, entry: str, inputs: list[torch.Tensor]) -> Results:
        return {str(index): tensor for index, tensor in enumerate(torchscript.run(self.model, inputs))}
