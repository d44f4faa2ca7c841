"""Writes the compiled folder."""

import json
from pathlib import Path
from typing import Any

import torch

from ..training.step import Step
from ..training.tables import optimizer_source, training_table
from . import inductor
from .operators import Operators
from .sources import kernels_of, wrapper_of
from .tables import Entry, Tables, namespace_of, type_name, write_tables
from .weights import WeightsFile

FORMAT = 1


def write_if_changed(file: Path, text: str) -> None:
    """Keeps the file's time if the text is the same, so that new weights alone do not recompile the kernels."""
    if not file.exists() or file.read_text(encoding="utf-8") != text:
        file.write_text(text, encoding="utf-8")


def link_headers(folder: Path) -> None:
    """Links only torch's own headers. Its other ones, such as sleef.h, are configured for this machine's CPU."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("ATen", "c10", "torch"):
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(Path(torch.__file__).parent / "include" / name)


def describe(entry: Entry) -> dict[str, Any]:
    space = entry.program.sizes
    shapes = zip(entry.program.inputs, space.shapes(space.ranges), strict=True)
    return {
        "name": entry.program.name,
        "inputs": [
            {"name": each.name, "type": type_name(each.dtype), "shape": shape, "written": index in entry.written_inputs}
            for index, (each, shape) in enumerate(shapes)
        ],
        "outputs": [{"type": type_name(dtype)} for dtype in entry.output_types],
        "conditions": [each.describe(space.labels) for each in space.conditions],
        "variants": [
            {"conditions": [each.describe(space.labels) for each in variant.conditions], "refusal": variant.refusal}
            for variant in entry.coverage.variants
        ],
    }


def write_sources(
    folder: Path, entries: list[Entry], weights: WeightsFile, compiler: list[str], operators: Operators | None
) -> None:
    """A training step is the last of the entries."""
    codes = {
        namespace_of(index, number): variant.code
        for index, entry in enumerate(entries)
        for number, variant in enumerate(entry.coverage.variants)
        if variant.code
    }
    # The release is named so that another one's headers cause a new build.
    head = f"// Written by crosstorch with torch {torch.__version__}.\n"
    kernels = [head, *(f"#define {macro} 1\n" for macro in inductor.vector_macros(compiler))]
    kernels += ["#include <torch/csrc/inductor/cpp_prefix.h>\n", '#include "generated/kernels.hpp"\n']
    wrapper = [head, '#include "generated/wrapper.hpp"\n']
    if any("runtime::call_operator" in code.wrapper for code in codes.values()):
        wrapper.append('#include "libtorch/dispatch.hpp"\n')
    wrapper += [f'extern "C" {each};\n' for (each,) in (operators.c_declarations().values() if operators else [])]
    tables, training = Tables(), ""
    if isinstance(step := entries[-1].program, Step):
        kernels.append(optimizer_source(step))
        training = training_table(tables, len(entries) - 1, entries[-1], weights.tensors)
        entries = entries[:-1]
    model = {
        "format": FORMAT,
        "entries": [describe(entry) for entry in entries],
        "state": [tensor.name for tensor in weights.tensors if tensor.is_state],
        "operators": sorted({name for code in codes.values() for name in code.operators}),
    }
    link_headers(folder / "include")
    write_if_changed(folder / "kernels.cpp", "".join(kernels + [kernels_of(*each) for each in codes.items()]))
    write_if_changed(folder / "wrapper.cpp", "".join(wrapper + [wrapper_of(*each) for each in codes.items()]))
    write_if_changed(folder / "tables.cpp", write_tables(tables, entries, weights.tensors, *weights.finish(), training))
    write_if_changed(folder / "model.json", json.dumps(model, indent=1))
