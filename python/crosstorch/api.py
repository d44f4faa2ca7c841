"""The function `crosstorch.deploy`."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .command import Error, flags_of, run, show

if TYPE_CHECKING:
    import torch

    Model = torch.nn.Module | torch.export.ExportedProgram


def by_entry(what: str, values: Any, names: list[str]) -> Mapping[str, Any]:
    if values is None:
        return {}
    if not isinstance(values, Mapping) or not set(values) <= set(names):
        raise Error(f"with several modules, {what} must be a dictionary whose keys are among {', '.join(names)}")
    return values


def entry_points(module: Any, example_inputs: Any, dynamic_shapes: Any) -> dict[str, tuple[Any, Any, Any]]:
    if not isinstance(module, Mapping):
        return {"forward": (module, example_inputs, dynamic_shapes)}
    if not module or not all(isinstance(name, str) and re.fullmatch(r"(?a)\w[\w.-]*", name) for name in module):
        raise Error(f"{list(module)} cannot name the entry points", "use letters, digits, '_', '-' and '.'")
    inputs = by_entry("example_inputs", example_inputs, list(module))
    shapes = by_entry("dynamic_shapes", dynamic_shapes, list(module))
    return {name: (each, inputs.get(name), shapes.get(name)) for name, each in module.items()}


def summary(result: Mapping[str, Any]) -> str:
    lines = [f"{result['output']}: {result['bytes'] / 1e6:.1f} MB for {result['target']}"]
    if result["ran_on"]:
        lines.append(f"checked against Python on {result['ran_on']}")
    else:
        lines.append(f"{result['status']}: it was not run, so it was not compared with Python")
    if result["latency_ms"] is not None:
        lines.append(f"there a call takes {result['latency_ms']} ms, with a peak of {result['peak_memory_mb']} MB")
    return "\n".join(lines)


def deploy(
    module: Model | Mapping[str, Model],
    example_inputs: Any,
    target: str | os.PathLike[str],
    output: str | os.PathLike[str],
    dynamic_shapes: Any = None,
    **options: Any,
) -> dict[str, Any]:
    """Exports a module, compiles it for a device, checks the result against Python, and writes it to a folder.

    The module is exported in evaluation mode, or with `train=True` in the mode that it has. It is left unchanged, and
    so are the inputs. The progress is printed.

    Args:
        module: A module, an ExportedProgram, or a dictionary that has one for each entry point. The first entry point
            is the default. Entry points share equal weights, and buffers of the same name.
        example_inputs: A tensor, a tuple of positional arguments, or a dictionary of keyword arguments. They give the
            types and sizes, and the check uses their values. For an ExportedProgram, pass None. For several entry
            points, pass a dictionary with the same keys as `module`.
        target: A name that `crosstorch targets` lists, such as "raspberry-pi-4", or the path of a target file.
        output: The folder or tar archive to write.
        dynamic_shapes: As for `torch.export.export`. For several entry points, a dictionary by their names.
        **options: The options of `crosstorch deploy`, such as `library=True`, `quantize="int8"`, `on="ssh://pi"` or
            `no_verify=True`. A list gives several values, and `with_` and `from_` stand for `--with` and `--from`.
            `calibrate` also takes an iterable of examples, each of the form of `example_inputs`.

    Returns:
        What `crosstorch deploy --json` prints.

    Raises:
        crosstorch.Error: The model cannot be deployed, or its results differ. An earlier output then stays as it was.
    """
    from . import export

    if not os.fspath(output):
        raise Error("the output is empty", "name a folder or a .tar.zst file")
    with tempfile.TemporaryDirectory(prefix="crosstorch-") as scratch:
        models = []
        for number, (name, parts) in enumerate(entry_points(module, example_inputs, dynamic_shapes).items()):
            show(f"exporting {type(parts[0]).__name__}" + (f" as {name}" if isinstance(module, Mapping) else ""))
            file = Path(scratch, f"{number}-{name}.pt2")
            export.save_model(file, *parts, trains=bool(options.get("train")))
            models.append(f"{name}={file}")
        if not isinstance(options.get("calibrate"), str | os.PathLike | None):
            export.save_examples(Path(scratch, "calibration"), options["calibrate"])
            options["calibrate"] = Path(scratch, "calibration")
        result = run(["deploy", *models, os.fspath(target), f"--output={os.fspath(output)}", *flags_of(options)])
    show(summary(result))
    return result
