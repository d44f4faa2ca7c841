#!/usr/bin/env python3
"""Converts models for the runtimes that bench/deploy_speed.py compares with, and times them there.

`onnx MODEL.pt2 FOLDER` writes plain.onnx. For a model with attention it adds attention.onnx, with the operator of
opset 23, and fused.onnx, with ONNX Runtime's own fusions.
`trace NAME FOLDER` writes a model of deploy_models.py as traced.pt for pnnx. It needs a torch that has jit.trace.
`ncnn FOLDER INPUT.npy...` converts that to traced.ncnn.param, unless it needs layers that ncnn lacks.
`serve` reads one JSON list a line, [MODEL, THREADS, REPEAT, OUTPUT, INPUT.npy...]. For each it runs the model in a new
process, saves the first output as OUTPUT, and prints the figures as a line of JSON.
Needs: pip install torch onnx onnxscript onnxruntime ncnn pnnx
"""

import importlib.metadata
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy

Run = Callable[[], Any]


def write_onnx(model: Path, folder: Path) -> None:
    import torch
    from onnxscript.rewriter.ort_fusions import optimize_for_ort

    program = torch.export.load(model)

    def export(name: str, **options: Any) -> Any:
        inputs = program.example_inputs[0]
        return torch.onnx.export(program, inputs, folder / name, external_data=False, verbose=False, **options)

    plain = export("plain.onnx")
    if any("scaled_dot_product_attention" in str(node.target) for node in program.graph.nodes):
        export("attention.onnx", opset_version=23)
        optimize_for_ort(plain.model)
        plain.save(folder / "fused.onnx", external_data=False)


def write_trace(name: str, folder: Path) -> None:
    import deploy_models
    import torch

    model, inputs = deploy_models.MODELS[name]()
    with torch.no_grad():
        torch.jit.trace(model.eval(), inputs, check_trace=False).save(folder / "traced.pt")


def write_ncnn(folder: Path, inputs: list[Any]) -> None:
    import ncnn

    shapes = ",".join(f"{list(each.shape)}{'i64' if each.dtype == 'int64' else 'f32'}" for each in inputs)
    program = str(importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx"))
    options = [f"inputshape={shapes.replace(' ', '')}", "fp16=0", "pnnxbin=/dev/null", "pnnxonnx=/dev/null"]
    subprocess.run([program, "traced.pt", *options], cwd=folder, check=True, capture_output=True)
    (folder / "traced.pt").unlink()
    if ncnn.Net().load_param(str(folder / "traced.ncnn.param")) != 0:
        (folder / "traced.ncnn.param").rename(folder / "unsupported.txt")
        (folder / "traced.ncnn.bin").unlink()


def load_onnx_runtime(model: Path, threads: int, inputs: list[Any]) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = {entry.name: value for entry, value in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feed)[0]


def load_ncnn(model: Path, threads: int, inputs: list[Any]) -> Run:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = net.opt.use_bf16_storage = False
    if net.load_param(str(model)) != 0 or net.load_model(str(model.with_suffix(".bin"))) != 0:
        raise SystemExit(f"ncnn cannot load {model}")
    values = [ncnn.Mat(each[0]).clone() for each in inputs]

    def run() -> Any:
        with net.create_extractor() as extractor:
            for index, value in enumerate(values):
                extractor.input(f"in{index}", value)
            return numpy.array(extractor.extract("out0")[1])

    return run


# For each suffix of a model: its loader, its package, and the library that runs it.
RUNTIMES = {
    ".onnx": (load_onnx_runtime, "onnxruntime", "onnxruntime/capi/libonnxruntime.so.*"),
    ".param": (load_ncnn, "ncnn", "ncnn/ncnn.*.so"),
}


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def milliseconds(run: Run) -> float:
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1000


def measure(model: Path, threads: int, repeat: int, output: str, inputs: list[Any]) -> dict[str, float]:
    """The time to the first result and the memory leave out Python and loading the runtime's library."""
    load, package, library = RUNTIMES[model.suffix]
    before = megabytes("VmRSS")
    start = time.perf_counter()
    run = load(model, threads, inputs)
    result = run()
    first = (time.perf_counter() - start) * 1000
    numpy.save(output, result)
    latency = statistics.median(milliseconds(run) for _ in range(repeat))
    memory = megabytes("VmHWM") - before
    (file,) = Path(str(importlib.metadata.distribution(package).locate_file(""))).glob(library)
    return {"latency": latency, "first": first, "memory": memory, "size": file.stat().st_size / 1e6}


def serve() -> None:
    for _, package, _ in RUNTIMES.values():
        importlib.import_module(package)
    for line in sys.stdin:
        model, threads, repeat, output, *inputs = json.loads(line)
        if os.fork() == 0:
            print(json.dumps(measure(Path(model), threads, repeat, output, [*map(numpy.load, inputs)])), flush=True)
            os._exit(0)
        if os.wait()[1] != 0:
            raise SystemExit(f"{model} failed")


def main() -> None:
    # ONNX Runtime would start threads that report to its maker.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    match sys.argv[1:]:
        case ["onnx", model, folder]:
            write_onnx(Path(model), Path(folder))
        case ["trace", name, folder]:
            write_trace(name, Path(folder))
        case ["ncnn", folder, *inputs]:
            write_ncnn(Path(folder), [*map(numpy.load, inputs)])
        case ["serve"]:
            serve()
        case _:
            raise SystemExit(__doc__)


if __name__ == "__main__":
    main()
