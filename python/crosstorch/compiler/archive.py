"""Opens a torch.export archive without the Python packages that defined the model."""

import functools
import importlib
import io
import json
import pickle
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
from torch._export.serde import serialize
from torch.export.pt2_archive._package import load_pt2
from torch.utils import _pytree as pytree

from ..errors import BadInput, reason_of

# The module that registers the operators of a namespace.
OPERATOR_MODULES = {
    "torchvision": "torchvision",
    "torchao": "torchao.quantization",
    "quantized_decomposed": "torch.ao.quantization.fx._decomposed",
    "export": "torch.export.custom_ops",
}


class UnknownObject(dict[Any, Any]):
    """Receives the pickled contents of an object whose class this Python lacks."""

    arguments: tuple[Any, ...]

    def __new__(cls, *arguments: Any) -> "UnknownObject":
        instance = super().__new__(cls)
        instance.arguments = arguments
        return instance

    def __init__(self, *_: Any) -> None:
        super().__init__()

    def __setstate__(self, state: Any) -> None:
        self.arguments = self.arguments or (state,)


class ExampleUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_known = module.partition(".")[0] in ("torch", "builtins", "__builtin__", "collections", "numpy", "_codecs")
        return super().find_class(module, name) if is_known else UnknownObject


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value.detach()
    elif isinstance(value, UnknownObject) and not value:
        yield from tensors_in(value.arguments)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)


def read_examples(pickled: bytes) -> list[torch.Tensor]:
    module = SimpleNamespace(Unpickler=ExampleUnpickler, __name__=__name__)
    return list(tensors_in(torch.load(io.BytesIO(pickled), pickle_module=module, weights_only=False)))


def with_known_containers(node: dict[str, Any]) -> dict[str, Any]:
    """Replaces a dataclass or a ModelOutput by a dictionary of its fields, and any other unknown class by a tuple."""
    children = [with_known_containers(child) for child in node["children_spec"]]
    kind = node["type"]
    if kind is None or (kind in pytree.SERIALIZED_TYPE_TO_PYTHON_TYPE and kind != "collections.namedtuple"):
        return node | {"children_spec": children}
    context = node["context"]
    fields = json.loads(context) if isinstance(context, str) and context.startswith("[") else []
    fields = fields[0] if fields and isinstance(fields[0], list) else fields
    if len(fields) == len(children) and all(isinstance(name, str) for name in fields):
        return {"type": "builtins.dict", "context": json.dumps(fields), "children_spec": children}
    return {"type": "builtins.tuple", "context": "null", "children_spec": children}


def load_tree_spec(text: str) -> Any:
    protocol, root = json.loads(text)
    return pytree.treespec_loads(json.dumps([protocol, with_known_containers(root)]))


def import_operators(graph: str) -> None:
    unknown = set()
    for space, name in sorted(set(re.findall(r'"target": ?"torch\.ops\.(\w+)\.(\w+)', graph))):
        if space in OPERATOR_MODULES:
            importlib.import_module(OPERATOR_MODULES[space])
        if not hasattr(getattr(torch.ops, space), name):
            unknown.add(f"{space}::{name}")
    if unknown:
        raise BadInput(
            f"the model calls {', '.join(sorted(unknown))}, which torch {torch.__version__} does not define",
            "operators from other libraries cannot be deployed; express them with torch's own, and export again",
        )


def open_archive(file: Path) -> tuple[Any, list[torch.Tensor]]:
    """Returns the ExportedProgram and its example tensors. This unpickles parts of the file, which can run code."""
    examples: list[torch.Tensor] = []
    original = serialize.ExportedProgramDeserializer.deserialize

    @functools.wraps(original)
    def without_examples(
        self: Any, program: Any, weights: Any, constants: Any, pickled: Any = None, **rest: Any
    ) -> Any:
        examples.extend(read_examples(pickled) if pickled else [])
        return original(self, program, weights, constants, None, **rest)

    try:
        with zipfile.ZipFile(file) as archive:
            graphs = [name for name in archive.namelist() if name.endswith("models/model.json")]
            import_operators("".join(archive.read(name).decode() for name in graphs))
        with (
            mock.patch.object(serialize, "treespec_loads", load_tree_spec),
            mock.patch.object(serialize.ExportedProgramDeserializer, "deserialize", without_examples),
            file.open("rb") as stream,
        ):
            # torch.export.load hides the cause of a failure, so it is used only for the layout of releases before 2.8.
            return load_pt2(stream).exported_programs["model"] if graphs else torch.export.load(stream), examples
    except (BadInput, MemoryError):
        raise
    except Exception as error:
        help = "export and save the model again"
        if isinstance(error, ImportError):
            help = "the file refers to that module; put a python3 that has it and torch on PATH"
        raise BadInput(f"torch {torch.__version__} cannot load {file}: {reason_of(error)}", help) from error
