#!/usr/bin/env python3
"""Times float32 models in crosstorch, ONNX Runtime and ncnn on this machine, which must be x86-64 with AVX2.

It writes a section of docs/benchmarks.md, and docs/peers.svg. Each measurement is a new process, and the runtimes take
turns. Run it with a python3 that has the packages that workloads/deploy_models.py and deploy_peers.py name.
"""

import importlib.metadata
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import chart
import deploy_work
import record
from deploy_work import MODELS, Work, first_output, require_same

TARGET = "x86-64-v3"
OURS, ONNX, NCNN = RUNTIMES = ("crosstorch", "ONNX Runtime", "ncnn")
THREADS = (1, 2)
CASES = [(model, threads) for model in MODELS for threads in THREADS]
REPEATS = {"resnet18": 7, "mobilenetv2": 15, "minilm": 15, "dinov2": 3, "whisper": 2, "detr": 3}

Figures = dict[str, float]


def run_bundle(bundle: Path, threads: int, repeat: int, outputs: Path, inputs: list[Path]) -> Figures:
    """The time to the first result and the memory are those of the whole process."""
    command: list[str | Path] = [bundle / "infer", "--threads", str(threads), "-o", outputs, *inputs]
    start = time.perf_counter()
    record.output_of(*command)
    first = (time.perf_counter() - start) * 1000
    # A process inherits the peak memory of the one that it was forked from, so a small one lies between them.
    printed = record.output_of("timeout", "600", *command, "--repeat", str(repeat))
    memory, latency = re.findall(r"(?:peak memory|median) (\S+)", printed)
    report = json.loads(bundle.with_suffix(".json").read_text())
    size = (report["bytes"] - report["weight_bytes"]) / 1e6
    return {"latency": float(latency), "first": first, "memory": float(memory), "size": size}


class Results:
    def __init__(self, work: Work, tracing_python: str) -> None:
        self.work = work
        # A runtime may have several forms of a model, or none.
        self.files: dict[tuple[str, str], list[Path]] = {}
        for model in MODELS:
            self.files[model, OURS] = [work.bundle(model, TARGET, "--on", "native")]
            self.files[model, ONNX] = work.onnx_files(model)
            self.files[model, NCNN] = work.ncnn_files(model, tracing_python)
        self.figures: dict[tuple[Path, int], list[Figures]] = defaultdict(list)

    def collect(self, rounds: int) -> None:
        """The first round runs every form of each model, and the others the fastest."""
        command = ["python3", str(deploy_work.PEERS), "serve"]
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server,
            tempfile.TemporaryDirectory() as scratch,
        ):
            for index in range(rounds):
                for model, threads in CASES:
                    self.run_case(server, model, threads, index, Path(scratch))

    def run_case(self, server: subprocess.Popen[str], model: str, threads: int, index: int, scratch: Path) -> None:
        assert server.stdin is not None and server.stdout is not None
        inputs, results = self.work.inputs(model), {}
        for runtime in self.runtimes_of(model)[:: -1 if index % 2 else 1]:
            for file in [self.fastest(model, threads, runtime)] if index else self.files[model, runtime]:
                if runtime == OURS:
                    figures = run_bundle(file, threads, REPEATS[model], scratch, inputs)
                else:
                    request = [file, threads, REPEATS[model], scratch / "0.npy", *inputs]
                    print(json.dumps(request, default=str), file=server.stdin, flush=True)
                    figures = json.loads(server.stdout.readline())
                self.figures[file, threads].append(figures)
                results[file] = first_output(scratch)
                (scratch / "0.npy").unlink()
        for file, result in results.items():
            require_same(results[self.files[model, OURS][0]], result, str(file))

    def runtimes_of(self, model: str) -> list[str]:
        return [runtime for runtime in RUNTIMES if self.files[model, runtime]]

    def fastest(self, model: str, threads: int, runtime: str) -> Path:
        return min(self.files[model, runtime], key=lambda file: self.figures[file, threads][0]["latency"])

    def best(self, model: str, threads: int, runtime: str, figure: str = "latency") -> float:
        """The median of the rounds, for the form of the model that is best in this figure."""
        rounds = (self.figures[file, threads] for file in self.files[model, runtime])
        return min(statistics.median(each[figure] for each in figures) for figures in rounds)

    def shares(self, runtime: str) -> list[float]:
        """For each round, the geometric mean of crosstorch's latency over that runtime's."""
        ratios = []
        for model, threads in (case for case in CASES if self.files[case[0], runtime]):
            ours, theirs = (self.figures[self.fastest(model, threads, each), threads] for each in (OURS, runtime))
            ratios.append([a["latency"] / b["latency"] for a, b in zip(ours, theirs, strict=True)])
        return [statistics.geometric_mean(each) for each in zip(*ratios, strict=True)]

    def cell(self, model: str, threads: int, figure: str) -> str:
        values = [self.best(model, threads, runtime, figure) for runtime in self.runtimes_of(model)]
        texts = [f"{value:.{int(figure == 'latency' and values[0] < 50)}f}" for value in values]
        return " / ".join([f"**{texts[0]}**", *texts[1:], "-"][:3])


def describe(results: Results, rounds: int) -> str:
    columns = {
        "1 thread, ms": (1, "latency"),
        "2 threads, ms": (2, "latency"),
        "First result, ms": (2, "first"),
        "Peak memory, MB": (2, "memory"),
    }
    rows = [[title, *(results.cell(model, *each) for each in columns.values())] for model, title in MODELS.items()]
    means = {runtime: sorted(results.shares(runtime)) for runtime in (ONNX, NCNN)}
    onnx, ncnn = (f"{statistics.median(each):.2f} ({each[0]:.2f} to {each[-1]:.2f})" for each in means.values())
    highest = max(results.best(*case, OURS) / results.best(*case, ONNX) for case in CASES)
    versions = [importlib.metadata.version(package) for package in ("onnxruntime", "ncnn")]
    return (
        f"{record.table([f'**{OURS}** / {ONNX} / {NCNN}', *columns], rows)}\n\n"
        f"As a geometric mean, crosstorch takes {onnx} of ONNX Runtime's time, and {ncnn} of ncnn's. Its highest share"
        f" of ONNX Runtime's is {highest:.2f}. A dash means that ncnn lacks layers of the model.\n"
        f"Medians of {rounds} rounds at {results.work.report('resnet18', TARGET)['commit']}, with ONNX Runtime"
        f" {versions[0]} and ncnn {versions[1]}, on {record.machine()}."
    )


def draw(results: Results) -> str:
    times = {
        title: {runtime: results.best(model, 2, runtime) for runtime in results.runtimes_of(model)}
        for model, title in MODELS.items()
    }
    sizes = {runtime: results.best("resnet18", 2, runtime, "size") for runtime in RUNTIMES}
    notes = [
        f"float32 on {record.machine()}. ncnn lacks layers of the models without its bar.",
        "The sizes are crosstorch's bundle of ResNet-18, and the others' libraries from PyPI, where ncnn has GPU code.",
    ]
    return chart.peers(times, sizes, notes)


def main() -> None:
    parser = deploy_work.parser(__doc__)
    parser.add_argument("--tracing-python", default="python3", help="one whose torch has jit.trace, such as 2.9")
    parser.add_argument("--rounds", type=int, default=5, help="0 only prepares the folder")
    arguments = parser.parse_args()
    results = Results(Work(arguments.tool, arguments.folder), arguments.tracing_python)
    if arguments.rounds > 0:
        results.collect(arguments.rounds)
        (record.CHECKOUT / "docs/peers.svg").write_text(draw(results))
        record.write_section("docs/benchmarks.md", "speed", describe(results, arguments.rounds))


if __name__ == "__main__":
    main()
