"""Decides which of a deploy's programs trains, and which ones infer."""

from typing import Any

from ..compiler.load import Program
from ..errors import BadInput
from .evaluation_mode import in_evaluation_mode, is_in_training_mode
from .losses import Loss
from .objective import Objective
from .parameters import choose_parameters, mark_filters, separate_views, share_tensors
from .recurrent import correct_recorded_shapes


def require_batches(program: Program, loss: Loss) -> None:
    space = program.sizes
    shapes = dict(
        zip((f"the input '{each.name}'" for each in program.inputs), space.shapes(space.example), strict=True)
    )
    if not shapes:
        raise BadInput("the model has no input to train on", "give it a batch of examples as its input")
    if loss.has_targets:
        shapes["the output"] = [size if isinstance(size, int) else size.node.hint for size in loss.output_shape]
    for name, shape in shapes.items():
        if not shape or shape[0] != space.example[0] or None in shape:
            raise BadInput(
                f"{name} has the shape {shape}, and its first dimension must count the examples of a batch",
                "put the batch first in each input and in the output, or use --loss model for a returned loss",
            )


class Setup:
    def __init__(self, programs: list[Program], settings: dict[str, Any]) -> None:
        """It changes the programs. `settings` has the options of deploy: loss, optimizer and trainable."""
        named = [each for each in programs if each.name == "train"]
        trained = next(iter(named + list(filter(is_in_training_mode, programs)) + programs))
        for program in programs:
            separate_views(program)
        correct_recorded_shapes(trained)
        parameters = choose_parameters(trained, settings["trainable"])
        self.objective = Objective(trained, parameters, Loss(settings["loss"], trained))
        require_batches(trained, self.objective.loss)
        others = [each for each in programs if each is not trained]
        for other in others:
            share_tensors(trained, parameters, other)
        mark_filters([trained.stored[index] for index in parameters], programs)
        # A file in training mode infers only if there is no other.
        self.inference = others if others and is_in_training_mode(trained) else programs
        self.inference = [in_evaluation_mode(each) if each is trained else each for each in self.inference]
