"""Finds the layers that were exported in training mode."""

from abc import ABC, abstractmethod

from torch.fx import Node

from ..errors import BadInput
from .graph import Graph, arguments_of, calls_in, name_of, source_line
from .load import Program


class TrainingProgram(Program, ABC):
    """A program that computes gradients. It may have layers in training mode."""

    @abstractmethod
    def finish_trace(self, graph: Graph, written: set[int]) -> set[int]:
        """Rewrites the graph of a trace that writes these stored tensors, and returns all that are to be state."""


def training_layer(node: Node) -> str | None:
    name = name_of(node)
    if not name.startswith("aten."):
        return None
    given = arguments_of(node)
    if "running_mean" in given:
        # A layer without running statistics uses those of the batch in both modes.
        is_training = given.get("training") or given.get("use_input_stats") or "with_update" in name
        return "a normalisation layer" if is_training and given["running_mean"] is not None else None
    if "dropout" in name:
        return "dropout" if given.get("train") is not False and given.get("p") else None
    if given.get("dropout_p") or (given.get("train") and given.get("dropout") and given.get("num_layers", 1) > 1):
        return "dropout"
    return "RReLU" if "rrelu" in name and given.get("training") else None


def refuse_training_mode(program: Program) -> None:
    if isinstance(program, TrainingProgram):
        return
    for node in calls_in(program.module):
        if layer := training_layer(node):
            place = f" ({source_line(node)})" if source_line(node) else ""
            raise BadInput(
                f"the model was exported with {layer} in training mode{place}, so its results would be wrong",
                "call model.eval() before torch.export.export",
            )
