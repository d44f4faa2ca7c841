"""The work of the compile stage. The check stage uses it to load the model again."""

import importlib
import importlib.metadata
import json
from typing import Any

from .compiler.compile import Compiler
from .compiler.load import Program
from .compiler.operators import Operators
from .errors import BadInput, Unsupported, reason_of
from .quantize.quantizer import Quantizer
from .request import Request
from .training.setup import Setup
from .training.stage import TrainingStage
from .verify.calls import Subject, write_calls
from .verify.inputs import image_layout, read_array
from .verify.reference import ExportedReference, Reference, ScriptReference
from .verify.subjects import given_inputs, shapes_to_check


def load_programs(request: Request) -> list[Program]:
    return [Program.load(entry.name, entry.file) for entry in request.entries]


def open_reference(request: Request, programs: list[Program] | None = None) -> Reference:
    """An exported model must have been compiled, which finds out what it writes."""
    if request.runtime == "torchscript":
        for name in request.imports:
            importlib.import_module(name)
        return ScriptReference(request.entries[0].file)
    if request.training and not programs:
        programs = Setup(load_programs(request), request.training).inference
    model = json.loads((request.folder / "model.json").read_text(encoding="utf-8"))
    written = {
        entry["name"]: [index for index, each in enumerate(entry["inputs"]) if each["written"]]
        for entry in model["entries"]
    }
    return ExportedReference(programs or load_programs(request), model["state"], written)


def torch_notices() -> list[str]:
    """The generated code includes torch's headers."""
    files = importlib.metadata.distribution("torch").files or []
    top = [file for file in files if file.parts[0].endswith(".dist-info") and len(file.parts) <= 3]
    return [str(file.locate()) for file in top if file.name in ("LICENSE", "NOTICE")]


def compile_exported(request: Request) -> dict[str, Any]:
    programs = load_programs(request)
    pairs = zip(programs, request.entries, strict=True)
    runs = request.check or request.quantization.is_asked_for
    inputs = [given_inputs(program, entry.inputs) if runs or entry.inputs else [] for program, entry in pairs]
    if training := request.training and TrainingStage(request, programs):
        programs, inputs = training.inference, list(map(training.inputs_of, training.inference))
    compiler = Compiler(
        programs + ([training.step] if training else []),
        request.compiler,
        Operators(request.operators) if request.runtime == "small" else None,
    )
    quantizer = Quantizer(request.quantization, programs, compiler)
    try:
        quantizer.choose_precisions(inputs)
        entries = compiler.compile(request.folder)[: len(programs)]
    except (BadInput, Unsupported, OSError, MemoryError):
        raise
    except Exception as error:
        raise BadInput(f"torch cannot compile the model: {reason_of(error)}") from error
    forms = [pair for each in programs for pair in zip(each.inputs, each.sizes.shapes(each.sizes.ranges), strict=True)]
    result: dict[str, Any] = {
        "notes": [note for entry in entries for note in entry.coverage.notes],
        "images": any(image_layout(each.dtype, ranges) for each, ranges in forms),
        "notices": torch_notices(),
    }
    if quantized := quantizer.finish(inputs, bool(compiler.state)):
        result["quantization"] = quantizer.report()
    if request.check:
        subjects = [
            Subject(e.program.name, each, shapes_to_check(e, each)) for e, each in zip(entries, inputs, strict=True)
        ]
        result["checked"] = write_calls(
            request.check, open_reference(request, programs), subjects, bool(compiler.state), quantized
        )
    if training:
        training.add_to(result)
    return result


def compile_model(request: Request) -> dict[str, Any]:
    """TorchScript needs no compiling, so only its check is prepared."""
    if request.runtime != "torchscript":
        return compile_exported(request)
    subject = Subject("forward", [read_array(file) for file in request.entries[0].inputs])
    # TorchScript does not say whether a model has state.
    return {"checked": write_calls(request.check, open_reference(request), [subject], True)} if request.check else {}
