"""Compiles cases as the entry points of one model for the small runtime, builds it, and compares its results."""

import contextlib
import io
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy
import torch
from crosstorch.compiler.compile import Compiler
from crosstorch.compiler.graph import calls_in
from crosstorch.compiler.inductor import portable_tracing
from crosstorch.compiler.load import Program, as_tensor
from crosstorch.compiler.operators import Operators
from crosstorch.compiler.output import write_sources
from crosstorch.compiler.random_numbers import draws_random_numbers
from crosstorch.compiler.state import share_state
from crosstorch.compiler.tables import Entry, type_name
from crosstorch.compiler.trace import Trace
from crosstorch.compiler.training_mode import refuse_training_mode
from crosstorch.compiler.weights import WeightsFile
from crosstorch.errors import Unsupported, reason_of
from crosstorch.verify.compare import TOLERANCES, compare
from crosstorch.verify.inputs import write_array
from operator_cases import Case, Sample

# Each of these is tried alone before a case counts as one that cannot be exported.
MOST_SINGLE_EXPORTS = 6
# A result that cancels to zero has no magnitude for a relative tolerance. This is that of torch.testing for float32.
NEGLIGIBLE = 1e-5


@dataclass
class Outcome:
    """The status is "passed", "wrong", "missing", "failed", or "excluded" if no sample is a model for inference."""

    status: str
    detail: str = ""
    samples: int = 0
    operators: list[str] = field(default_factory=list)  # Those that the samples call.


class Calls(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, samples: list[Sample]) -> None:
        super().__init__()
        self.samples = samples

    def forward(self, *inputs: torch.Tensor) -> list[Any]:
        tensors = iter(inputs)
        return [result for sample in self.samples for result in sample.call(tensors)]


def inputs_of(samples: list[Sample]) -> list[torch.Tensor]:
    return [tensor for sample in samples for tensor in sample.copies()]


def export(name: str, samples: list[Sample]) -> Program:
    with contextlib.redirect_stderr(io.StringIO()):
        program = Program(name, torch.export.export(Calls(samples), tuple(inputs_of(samples))))
    refuse_training_mode(program)
    return program


def exportable(samples: list[Sample]) -> Iterator[Sample]:
    for sample in samples[:MOST_SINGLE_EXPORTS]:
        with contextlib.suppress(Exception):
            export("trial", [sample])
            yield sample


def export_some(name: str, samples: list[Sample], count: int) -> tuple[Program, list[Sample]]:
    if not samples:
        raise ValueError("no sample runs on dense tensors on the CPU")
    with contextlib.suppress(Exception):
        return export(name, samples[:count]), samples[:count]
    chosen = list(exportable(samples))[:count] or samples[:1]
    return export(name, chosen), chosen


class Model:
    def __init__(self, folder: Path, runtime: Path, sdk: Path, operators: Operators) -> None:
        self.folder, self.runtime, self.sdk, self.operators = folder, runtime, sdk, operators
        self.compiler = [str(sdk / "bin/crosstorch-c++")]
        self.outcomes: dict[str, Outcome] = {}
        self.entries: dict[str, tuple[Entry, list[Sample]]] = {}
        (folder / "compiled").mkdir(parents=True, exist_ok=True)

    def try_cases(self, cases: list[Case], count: int) -> dict[str, Outcome]:
        with (self.folder / "compiled/model.weights").open("wb") as stream:
            weights = WeightsFile(stream)
            for case in cases:
                self.add(case, count, weights)
                print(f"{time.process_time():.1f} s: {case.name} {self.outcomes[case.name].detail}", flush=True)
            end = stream.tell()
            while self.entries and not self.build(weights):
                stream.seek(end)
        for name, (entry, samples) in self.entries.items():
            self.outcomes[name].status, self.outcomes[name].detail = self.run(entry.program, samples)
        return self.outcomes

    def add(self, case: Case, count: int, weights: WeightsFile) -> None:
        try:
            program, samples = export_some(f"case{len(self.outcomes)}", case.samples(), count)
        except Exception as error:
            self.outcomes[case.name] = Outcome("excluded", reason_of(error))
            return
        called = {str(node.target) for node in calls_in(program.module)}.union(*(each.operators for each in samples))
        outcome = self.outcomes[case.name] = Outcome("failed", "", len(samples), sorted(called | {case.name}))
        try:
            self.entries[case.name] = self.compile(program, weights), samples
        except Unsupported as error:
            outcome.status, outcome.detail = "missing", ", ".join(error.missing)
        except Exception as error:
            outcome.detail = reason_of(error)

    def compile(self, program: Program, weights: WeightsFile) -> Entry:
        compiler = Compiler([program], self.compiler, self.operators)
        with portable_tracing():
            trace = Trace(program, program.sizes.example)
            graph, written = trace.record(compiler.kept)
            compiler.state = share_state([program], [written])
            return compiler.compile_entry(trace, graph, written, weights)

    def build(self, weights: WeightsFile) -> bool:
        """If that fails, it removes the entry points that the errors are in."""
        compiled, tree = self.folder / "compiled", self.folder / "build"
        write_sources(compiled, [entry for entry, _ in self.entries.values()], weights, self.compiler, self.operators)
        weights.stream.flush()
        options = [f"--toolchain={self.sdk}/toolchain.cmake", f"-DCOMPILED={compiled}", "-DCMAKE_BUILD_TYPE=Release"]
        subprocess.run(["cmake", "-GNinja", "-S", self.runtime / "cmake", "-B", tree, *options], capture_output=True)
        result = subprocess.run(["ninja", "-C", tree, "-j1", "-k0", "infer"], capture_output=True, text=True)
        if result.returncode == 0:
            shutil.copy(compiled / "model.weights", tree)
            return True
        names, errors = list(self.entries), dict(self.errors_by_entry(result.stdout))
        if not errors:
            raise SystemExit(result.stdout + result.stderr)
        for index, error in errors.items():
            self.outcomes[names[index]].detail = error
            del self.entries[names[index]]
        return False

    def errors_by_entry(self, log: str) -> Iterator[tuple[int, str]]:
        texts = {name: (self.folder / f"compiled/{name}.cpp").read_text() for name in ("kernels", "wrapper")}
        for name, line, error in re.findall(r"(kernels|wrapper)\.cpp:(\d+):\d+: (error: .*|note: in inst.*)", log):
            before = "\n".join(texts[name].splitlines()[: int(line)])
            yield int(re.findall(r"generated::entry(\d+)_", before)[-1]), error
        for symbol in re.findall(r"undefined (?:hidden )?symbol: ([^(\n]+)", log):
            for index, code in re.findall(
                r"(?s)generated::entry(\d+)_(.*?)(?=\nnamespace |\Z)", "".join(texts.values())
            ):
                if symbol in code:
                    yield int(index), f"{symbol} is not defined"

    def run(self, program: Program, samples: list[Sample]) -> tuple[str, str]:
        scratch, inputs = self.folder / "call", inputs_of(samples)
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        files = [scratch / f"input{index}.npy" for index in range(len(inputs))]
        for file, tensor in zip(files, inputs, strict=True):
            write_array(file, tensor)
        command = [self.folder / "build/infer", "--entry", program.name, "-o", scratch, *files]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if result.returncode != 0:
            return "failed", result.stderr.strip() or f"infer ends with status {result.returncode}"
        expected = [as_tensor(each) for sample in samples for each in sample.expected]
        # Random numbers come from the model's own generator, which Python runs too.
        if draws_random_numbers(program.module):
            expected = program.call([each.value.clone() for each in program.stored] + inputs)
        for index, tensor in enumerate(expected):
            write_array(scratch / "expected.npy", tensor.detach())
            arrays = numpy.load(scratch / "expected.npy"), numpy.load(scratch / f"{index}.npy")
            found = compare(*arrays, TOLERANCES.get(type_name(tensor.dtype), 0.0), list)
            if found["mismatch"] and not 0 < found["difference"] <= NEGLIGIBLE:
                return "wrong", f"output {index}: {found['mismatch']}"
        return "passed", ""
