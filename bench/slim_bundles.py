#!/usr/bin/env python3
"""Makes slim bundles with an SDK for cortex-a53, runs each on an empty root, and records them in docs/benchmarks.md.

The SDK is made with --slim. Run bench/upstream.py on it first, because the objects of upstream's tests are taken from
that build. examples/classify/export_model.py makes the model. It needs a QEMU with TCG plugins, such as Debian 12's.
"""

import json
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import instructions
import record

CPU = "cortex-a53"
UPSTREAM_FILES = ("modules", "optim", "serialize")
NEEDS_GPU = ("_cuda", "_multicuda")


@dataclass
class Bundle:
    program: Path
    megabytes: float
    operators: int
    parts: list[str]
    seconds: float


@dataclass
class Bench:
    tool: Path
    sdk: Path
    work: Path

    def bundle(self, program: Path, *flags: str | Path) -> Bundle:
        folder = self.work / f"ship-{program.name}{'' if flags else '-full'}"
        started = time.monotonic()
        report = json.loads(
            record.output_of(self.tool, "bundle", "--sdk", self.sdk, "-o", folder, "--json", *flags, program)
        )
        slim = report.get("slim", {"operators": [], "parts": []})
        seconds = time.monotonic() - started
        return Bundle(folder / program.name, report["bytes"] / 1e6, len(slim["operators"]), slim["parts"], seconds)

    def start(self, bundle: Bundle, *arguments: str | Path) -> str:
        command: list[str | Path] = ["qemu-aarch64", "-cpu", CPU, "-L", self.work / "empty", bundle.program, *arguments]
        run = subprocess.run(command, stdout=subprocess.PIPE, text=True, cwd=self.work, check=False)
        if run.returncode != 0:
            raise SystemExit(f"{run.stdout[-3000:]}\n{bundle.program.name} ended with status {run.returncode}")
        return run.stdout

    def row(self, name: str, program: Path, slim: Bundle, result: str) -> list[str]:
        full = self.bundle(program)
        shutil.rmtree(full.program.parent)
        sizes = [f"{slim.megabytes:.1f}", f"{full.megabytes:.1f}"]
        return [name, *sizes, f"{slim.operators:,}", ", ".join(slim.parts) or "none", f"{slim.seconds:.1f}", result]

    def checks_row(self, name: str, program: Path) -> list[str]:
        """For a program that lists its checks and prints PASS for each."""
        slim = self.bundle(program, "--slim")
        checks = [each for each in self.start(slim, "--list").split() if not each.endswith(NEEDS_GPU)]
        passed = re.findall(r"^PASS (\S+)$", self.start(slim, *checks), re.MULTILINE)
        if not checks or set(passed) != set(checks):
            raise SystemExit(f"{name}: these did not pass: {set(checks) - set(passed)}")
        return self.row(name, program, slim, f"all {len(checks)} passed")


def train_row(bench: Bench) -> list[str]:
    program = record.build_example("train", bench.sdk, bench.work / "train")
    slim = bench.bundle(program, "--slim")
    result = bench.start(slim, "weights.pt").splitlines()[-1]
    return bench.row("`examples/train`", program, slim, result)


def start_up(bench: Bench) -> str:
    """Links examples/train again so that it ends at main, and times the bundle of that changed program."""
    build, mark = bench.work / "train", bench.work / "mark_main.o"
    record.cpu_seconds(bench.sdk / "bin/crosstorch-cc", "-c", instructions.WORKLOADS / "mark_main.c", "-o", mark)
    record.cpu_seconds("cmake", build, f"-DCMAKE_CXX_STANDARD_LIBRARIES=-Wl,--wrap=main {mark}")
    record.cpu_seconds("ninja", "-C", build)
    plugin = instructions.build_counter(bench.work)
    bundles = [bench.bundle(build / "train", "--slim"), bench.bundle(build / "train")]
    slim, full = (instructions.run_counted(plugin, CPU, bench.work / "empty", each.program)[0][0] for each in bundles)
    return (
        f"`examples/train` reaches `main` after {slim / 1e6:,.0f} million instructions, which is {slim / full:.2f} of "
        f"the full bundle's {full / 1e6:,.0f} million.\n"
        f"After the program had changed, `bundle --slim` took {bundles[0].seconds:.1f} s."
    )


def classify_row(bench: Bench, model: Path, image: Path) -> list[str]:
    program = record.build_example("classify", bench.sdk, bench.work / "classify")
    slim = bench.bundle(program, "--slim", "--model", model)
    expected = record.output_of(bench.tool, "run", "--sdk", bench.sdk, "--", program, model, image, folder=bench.work)
    if bench.start(slim, model, image).strip() != expected:
        raise SystemExit("the slim classifier's output differs from the full one's")
    return bench.row("`examples/classify`, with `--model`", program, slim, "the same output as the full library")


def selftest_row(bench: Bench) -> list[str]:
    source, build, data = bench.work / "selftest", bench.work / "selftest-build", record.CHECKOUT / "data"
    shutil.copytree(data / "selftest", source)
    for package in json.loads((bench.sdk / "sdk.json").read_text())["packages"]:
        if (checks := data / "recipes" / package["name"] / "selftest").exists():
            shutil.copytree(checks, source / "packages" / package["name"])
    record.cpu_seconds("cmake", "-G", "Ninja", "-S", source, "-B", build, "--toolchain", bench.sdk / "toolchain.cmake")
    record.cpu_seconds("ninja", "-C", build)
    return bench.checks_row("The self-test", build / "selftest")


def upstream_row(bench: Bench, name: str) -> list[str]:
    logs = (record.cache_of(bench.tool) / "trees").glob("torch-tests-*/tests.log")
    objects = max(logs, key=lambda log: log.stat().st_mtime).parent / "build/CMakeFiles"
    inputs = [*objects.glob("harness.dir/**/*.o")]
    inputs += [objects / f"tests.dir/test/cpp/api/{each}.cpp.o" for each in (name, "support")]
    libraries = ["-ltorch_cpu", "-lc10", "-pthread"]
    record.cpu_seconds(bench.sdk / "bin/crosstorch-c++", *inputs, *libraries, "-o", bench.work / name)
    return bench.checks_row(f"Upstream's `test/cpp/api/{name}.cpp`", bench.work / name)


def main() -> None:
    parser = record.parser(__doc__)
    for name in ("sdk", "model", "image"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    commit = record.commit()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.tool.resolve(), arguments.sdk, Path(scratch))
        (bench.work / "empty").mkdir()
        rows = [train_row(bench)]
        note = start_up(bench)
        rows += [classify_row(bench, arguments.model, arguments.image), selftest_row(bench)]
        rows += [upstream_row(bench, name) for name in UPSTREAM_FILES]
    header = ["Program", "Slim, MB", "Full, MB", "Operators", "Optional parts", "Seconds", "Result"]
    text = f"{record.table(header, rows)}\n\n{note}\nMeasured on {record.machine()}, at {commit}."
    record.write_section("docs/benchmarks.md", "bundles", text)


if __name__ == "__main__":
    main()
