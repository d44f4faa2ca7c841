#!/usr/bin/env python3
"""Measures `deploy --quantize int8` beside ONNX Runtime's int8 and the Q8_0 of Debian unstable's llama.cpp.

It needs an x86-64 CPU with AVX2, a QEMU with TCG plugins, CROSSTORCH_MIRRORS, and a Python with the packages that
workloads/quantize_models.py names. The folder keeps all but the timings, so a second run only times. To measure a newer
tool, remove FOLDER/*/bundles.
"""

import importlib
import importlib.metadata
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import record
from instructions import WORKLOADS, build_counter, system_calls

# Each model's title and its budget in decibels.
MODELS = {"resnet18": ("ResNet-18", 30), "minilm": ("MiniLM", 25), "smollm2": ("SmolLM2-135M", 25)}
AGREEMENTS = {"resnet18": "{:.1f} dB", "minilm": "lowest cosine {:.4f}", "smollm2": "{:.1%} same top token"}
X86, ARM, ARM_CPU = "x86-64-v3", "raspberry-pi-5", "cortex-a76"
# The last commit whose float32 convolutions are all direct.
DIRECT = "04b6a25"
THREADS, ROUNDS, REPEAT, TOKENS = (1, 2), 5, 5, 32
# Times within this factor are level.
LEVEL = 1.02

Command = list[str | Path]
Run = Callable[..., list[Any]]


def kept(file: Path, compute: Callable[[], Any]) -> Any:
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(compute()))
    return json.loads(file.read_text())


class Subject:
    """A model with its folder."""

    def __init__(self, tool: Path, work: Path, name: str) -> None:
        self.tool, self.name, self.folder = tool, name, work / name
        self.title, budget = MODELS[name]
        if not (self.folder / "model.pt2").exists():
            record.output_of(sys.executable, WORKLOADS / "quantize_models.py", name, self.folder)
        with numpy.load(self.folder / "test.npz") as arrays:
            self.expected, *inputs = (arrays[key] for key in sorted(arrays, key=lambda key: key != "expected"))
        self.examples = list(zip(*inputs, strict=True))
        self.bundles = self.folder / "bundles"
        self.options = ["--quantize", "int8", "--calibrate", str(self.folder / "calibration"), "--snr", str(budget)]
        self.report = self.deploy(tool, X86, "library", "--library", "--name", name, "--on", "native", *self.options)
        sys.path.append(str(self.bundles / "library"))

    def deploy(self, tool: Path, target: str, name: str, *options: str) -> Any:
        command: Command = [tool, "deploy", self.folder / "model.pt2", target, "-o", self.bundles / name, "--json"]
        return kept(self.bundles / f"{name}.json", lambda: json.loads(record.output_of(*command, *options)))

    def open(self, threads: int, peer: Path | None = None) -> Run:
        if peer is None:
            run: Run = importlib.import_module(self.name).Model(threads=threads)
            return run
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(peer, options, providers=["CPUExecutionProvider"])
        names = [each.name for each in session.get_inputs()]
        return lambda *inputs: list(session.run(None, dict(zip(names, inputs, strict=True))))

    def agreement(self, peer: Path | None) -> float:
        """With the float model, on examples that no calibration saw."""
        run = self.open(1, peer)
        if self.name == "smollm2":
            tokens = [run(*inputs)[0].argmax() for inputs in self.examples]
            return float(numpy.mean(tokens == self.expected))
        actual, expected = numpy.stack([run(*inputs)[-1] for inputs in self.examples]), self.expected
        if self.name == "resnet18":
            return float(10 * numpy.log10((expected**2).sum() / ((expected - actual) ** 2).sum()))
        cosines = (actual * expected).sum(-1) / numpy.sqrt((actual**2).sum(-1) * (expected**2).sum(-1))
        return float(cosines.min())

    def milliseconds(self, run: Run) -> float:
        """A language model generates from an empty cache, and its time is the mean, as llama-bench has it."""
        times = []
        for inputs in self.examples[: TOKENS if self.name == "smollm2" else REPEAT]:
            start = time.perf_counter()
            run(*inputs)
            times.append((time.perf_counter() - start) * 1000)
        return statistics.mean(times) if self.name == "smollm2" else statistics.median(times)

    def instructions(self, bundle: str) -> int:
        """Of one run after the first, on one thread."""

        def total(plugin: Path, *options: str) -> int:
            folder = self.bundles / bundle
            qemu: Command = ["qemu-aarch64", "-cpu", ARM_CPU, "-L", plugin.parent / "sdk/sysroot", "-plugin", plugin]
            inputs = sorted(self.folder.glob("input?.npy"))
            command: Command = [
                *qemu,
                folder / "infer",
                "--threads",
                "1",
                "-o",
                plugin.parent / "outputs",
                *options,
                *inputs,
            ]
            return system_calls(subprocess.run(command, check=True, capture_output=True, text=True).stderr)[-1][1]

        def count() -> int:
            with tempfile.TemporaryDirectory() as scratch:
                plugin = build_counter(Path(scratch))
                # XNNPACK chooses its kernels by /proc and /sys, which an SDK's sysroot holds for the emulated CPU.
                packages = ["--without", "torch,torchvision,opencv", "--with", "crosstorch-kernels", "--no-verify"]
                record.output_of(self.tool, "build", ARM, "-o", plugin.parent / "sdk", *packages)
                return total(plugin, "--repeat", "1") - total(plugin)

        return int(kept(self.bundles / f"{bundle}.instructions", count))


def unpack_llama_cpp(folder: Path) -> str:
    """Unpacks Debian's packages with all that they need, and returns the version."""
    for part in ("lists/partial", "archives/partial"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    mirror = os.environ["CROSSTORCH_MIRRORS"].split()[0]
    (folder / "sources.list").write_text(
        f"deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} sid main\n"
    )
    (folder / "status").touch()
    places = {
        "State": "",
        "Cache": "",
        "State::status": "status",
        "Etc::sourcelist": "sources.list",
        "Etc::sourceparts": "none",
    }
    apt = ["apt-get", "-qy", *(f"-oDir::{name}={folder / place}" for name, place in places.items())]
    record.output_of(*apt, "update")
    record.output_of(*apt, "install", "--download-only", "--no-install-recommends", "llama.cpp-tools")
    for package in folder.glob("archives/*.deb"):
        record.output_of("dpkg-deb", "--extract", package, folder / "root")
    return record.output_of("dpkg-deb", "--field", next(folder.glob("archives/llama.cpp-tools_*")), "Version")


def time_llama_cpp(root: Path, model: Path, threads: int) -> float:
    folders = {str(file.parent) for file in root.rglob("lib*.so*")}
    command: Command = [next(root.glob("usr/lib/*/ld-linux-x86-64.so.2")), "--library-path", ":".join(folders)]
    command += [root / "usr/bin/llama-bench", "-m", model, "-p", "0", "-n", str(TOKENS), "-r", "1", "-t", str(threads)]
    environment = {"GGML_BACKEND_PATH": str(next(root.rglob("libggml-cpu-haswell.so")))}
    output = subprocess.run([*command, "-o", "json"], check=True, capture_output=True, env=environment).stdout
    return 1000 / float(json.loads(output)[0]["avg_ts"])


def in_turns(timers: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
    """The first round is left out. ONNX Runtime's threads spin after a call, so each turn starts with a pause."""
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(ROUNDS + 1):
        for name, timer in timers.items():
            time.sleep(0.05)
            times[name].append(timer())
    return {name: each[1:] for name, each in times.items()}


def compare(subject: Subject, llama_cpp: Path, times_them: bool) -> list[list[str]]:
    """The rows of crosstorch, and of the most exact among the peer's fastest variants."""
    peers = {f"ONNX Runtime, {file.stem}": file for file in sorted(subject.folder.glob("*.onnx"))}
    agreements, cells = {}, {}
    for name, file in ({"crosstorch": None} | peers).items():
        saved = file.with_suffix(".agreement") if file else subject.bundles / "agreement"
        agreements[name] = kept(saved, partial(subject.agreement, file))
        size = file.stat().st_size if file else subject.report["weight_bytes"]
        cells[name] = [f"{size / 1e6:.1f}", AGREEMENTS[subject.name].format(agreements[name])]
    if gguf := next(subject.folder.glob("*.gguf"), None):
        cells["llama.cpp, Q8_0"] = [f"{gguf.stat().st_size / 1e6:.1f}", "not measured"]
    totals = dict.fromkeys(cells, 1.0)
    for threads in THREADS if times_them else []:
        runs = {name: subject.open(threads, file) for name, file in ({"crosstorch": None} | peers).items()}
        timers = {name: partial(subject.milliseconds, run) for name, run in runs.items()}
        if gguf:
            timers["llama.cpp, Q8_0"] = partial(time_llama_cpp, llama_cpp, gguf, threads)
        for name, times in in_turns(timers).items():
            cells[name].append(f"{statistics.median(times):.1f} ±{(max(times) - min(times)) / 2:.1f}")
            totals[name] *= statistics.median(times)
    for name, row in cells.items():
        print(subject.title, name, *row, sep="; ", file=sys.stderr)
    del totals["crosstorch"]
    level = [name for name, total in totals.items() if total <= min(totals.values()) * LEVEL ** len(THREADS)]
    best = max(level, key=lambda name: agreements.get(name, 0))
    return [[subject.title, "crosstorch", *cells["crosstorch"]], ["", best, *cells[best]]]


def count_on_arm(subject: Subject, direct_tool: Path | None) -> list[str]:
    report = subject.deploy(subject.tool, ARM, "arm", *subject.options)
    count, ratio = subject.instructions("arm"), min(each["snr_db"] for each in report["outputs"])
    row = [subject.title, f"{report['weight_bytes'] / 1e6:.1f}", f"{ratio:.1f}", f"{count / 1e6:.0f}"]
    if direct_tool is None:
        return [*row, "not measured", ""]
    subject.deploy(direct_tool, ARM, "direct", "--no-verify")
    direct = subject.instructions("direct")
    return [*row, f"{direct / 1e6:.0f}", f"{count / direct:.2f}"]


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("--folder", required=True, type=lambda text: Path(text).resolve(), help="for what is kept")
    parser.add_argument("--direct-tool", type=Path, help=f"for the direct float32 bundles: a build of commit {DIRECT}")
    parser.add_argument("--model", action="append", choices=MODELS, help="measure only these, and write no page")
    parser.add_argument("--prepare", action="store_true", help="do all but the timings")
    parser.add_argument("--no-arm", action="store_true", help="leave out the instructions")
    arguments = parser.parse_args()
    # ONNX Runtime would start threads that report to its maker.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    llama_cpp = arguments.folder / "llama.cpp"
    version = kept(llama_cpp / "version", lambda: unpack_llama_cpp(llama_cpp))
    commit = kept(arguments.folder / "commit", record.commit)
    subjects = [Subject(arguments.tool, arguments.folder, name) for name in arguments.model or MODELS]
    rows = [row for each in subjects for row in compare(each, llama_cpp / "root", not arguments.prepare)]
    tables = [record.table(["int8", "Runtime", "MB", "Against float32", "ms, 1 thread", "ms, 2 threads"], rows)]
    if not arguments.no_arm:
        rows = [count_on_arm(each, arguments.direct_tool) for each in subjects if each.name != "smollm2"]
        header = ["Cortex-A76", "MB", "dB", "Million instructions", f"Direct float32 ({DIRECT})", "Ratio"]
        tables.append(record.table(header, rows))
    peers = f"ONNX Runtime {importlib.metadata.version('onnxruntime')} and llama.cpp {version}"
    text = "\n\n".join([*tables, f"Measured by `bench/quantize.py` with {peers}, on {record.machine()}, at {commit}."])
    if arguments.model or arguments.prepare:
        print(text)
    else:
        record.write_section("docs/benchmarks.md", "quantize", text)


if __name__ == "__main__":
    main()
