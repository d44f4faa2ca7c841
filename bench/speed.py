#!/usr/bin/env python3
"""Times a source-built libtorch on this machine's CPU, against the official wheel's and Debian's.

The three libraries run each workload in turn, and must agree on its result. bench/models.py makes the models.
"""

import json
import math
import statistics
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import record

NAMES = {"resnet18": "ResNet-18", "mobilenet_v2": "MobileNetV2"}
# A label, the end of the model's file name, the batch and the kind of work.
KINDS = [
    ("float32, batch 1", "", 1, "inference"),
    ("float32, batch 16", "", 16, "inference"),
    ("int8, batch 1", "-int8", 1, "inference"),
    ("training step, batch 8", "", 8, "training"),
]
# The engines for int8 round differently.
TOLERANCE = {"": 1e-3, "-int8": 5e-2}


@dataclass
class Library:
    sdk: Path
    build: Path
    kernels: str = ""
    times: dict[str, list[float]] = field(default_factory=dict)

    def compile(self) -> None:
        source, toolchain = record.CHECKOUT / "bench/workloads", self.sdk / "toolchain.cmake"
        record.cpu_seconds("cmake", "-G", "Ninja", "-S", source, "-B", self.build, "--toolchain", toolchain)
        record.cpu_seconds("ninja", "-C", self.build, "speed")

    def run(self, tool: Path, label: str, *arguments: str | Path) -> float:
        """Records the time, and returns the result."""
        command: list[str | Path] = [tool, "run", "--sdk", self.sdk, "--on", "native", "--", self.build / "speed"]
        time, result, self.kernels = record.output_of(*command, *arguments).split("\t")
        self.times.setdefault(label, []).append(float(time))
        return float(result)

    def median(self, label: str) -> float:
        return statistics.median(self.times[label])

    def version(self) -> str:
        packages = json.loads((self.sdk / "sdk.json").read_text())["packages"]
        return str(next(each["version"] for each in packages if each["name"] == "torch"))


def take_turns(tool: Path, libraries: list[Library], models: Path) -> None:
    for model, name in NAMES.items():
        for kind, ending, batch, work in KINDS:
            label = f"{name}, {kind}"
            results = [each.run(tool, label, models / f"{model}{ending}.pt", str(batch), work) for each in libraries]
            if not math.isclose(min(results), max(results), rel_tol=TOLERANCE[ending]):
                sys.exit(f"{label}: the results differ, {results}")


def mean_ratio(own: Library, peer: Library) -> str:
    """Returns the geometric mean of the ratios of the medians, with its range over the rounds."""
    mean = statistics.geometric_mean(own.median(label) / peer.median(label) for label in own.times)
    ratios = [[a / b for a, b in zip(times, peer.times[label], strict=True)] for label, times in own.times.items()]
    rounds = [statistics.geometric_mean(each) for each in zip(*ratios, strict=True)]
    return f"**{mean:.2f}** ({min(rounds):.2f} to {max(rounds):.2f})"


def report(own: Library, peers: list[Library], rounds: int) -> str:
    libraries = [own, *peers]
    rows = [
        [label]
        + [f"{each.median(label):.1f}" for each in libraries]
        + [f"{own.median(label) / peer.median(label):.2f}" for peer in peers]
        for label in own.times
    ]
    rows.append(["Geometric mean", "", "", "", *(mean_ratio(own, peer) for peer in peers)])
    rows.append(["torch, and its kernels", *(f"{each.version()}, {each.kernels}" for each in libraries), "", ""])
    header = ["Milliseconds", "crosstorch", "Wheel", "Debian", "Over the wheel's", "Over Debian's"]
    method = f"Medians of {rounds} rounds, whose range is in brackets."
    return f"{record.table(header, rows)}\n\n{method} Measured on {record.machine()}, at {record.commit()}."


def main() -> None:
    parser = record.parser(__doc__)
    for name in ("source_sdk", "wheel_sdk", "debian_sdk", "models"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sdks = (arguments.source_sdk, arguments.wheel_sdk, arguments.debian_sdk)
        libraries = [Library(sdk, Path(scratch, str(number))) for number, sdk in enumerate(sdks)]
        for library in libraries:
            library.compile()
        for number in range(arguments.rounds):
            first = number % len(libraries)
            take_turns(arguments.tool, libraries[first:] + libraries[:first], arguments.models)
    record.write_section("docs/benchmarks.md", "libtorch-speed", report(libraries[0], libraries[1:], arguments.rounds))


if __name__ == "__main__":
    main()
