#!/usr/bin/env python3
"""Compares the CPU time of compiling libtorch: upstream's build with GCC, upstream's with clang and its own
precompiled header, and crosstorch's.

It runs `crosstorch build TARGET --from source`, or finds it done in the cache, and reads the time of every compile from
that build's record. Each baseline is upstream's CMake build, configured with the same sources, options and sysroot. A
seeded sample of its objects, drawn with a probability that grows with their expected cost, is used to estimate the
total. The GCC baseline needs TRIPLE-g++. Results are kept in --work, so that an interrupted run resumes.
"""

import json
import math
import random
import shlex
import shutil
import statistics
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import chart
import record

BASELINES = {"gcc": "upstream, GCC", "clang": "upstream, clang with USE_PRECOMPILED_HEADERS"}
# The rough cost of parsing ATen's headers. It affects which objects are sampled, and does not bias the estimate.
HEADER_SECONDS = 8.0


@dataclass
class Compile:
    object: str
    source: str
    treatment: str
    group: str
    result: str
    seconds: float
    megabytes: float


def read_record(tree: Path) -> list[Compile]:
    latest = {}
    for line in (tree / "accelerator/compiles.tsv").read_text().splitlines():
        cells = line.split("\t")
        latest[cells[0]] = Compile(cells[0], cells[1], cells[2], cells[3], cells[4], float(cells[5]), float(cells[6]))
    return sorted(latest.values(), key=lambda each: (each.group, each.object))


def weights(tree: Path, compiles: list[Compile]) -> dict[str, float]:
    """The square root of each object's expected cost. A batch's time is shared among its members by their size."""
    cost = {each.object: each.seconds for each in compiles if each.result != "header"}
    for batch in json.loads((tree / "accelerator/rules.json").read_text())["batches"]:
        sizes = [(tree / source).stat().st_size for source in batch["sources"]]
        total = sum(cost.get(name, 0) for name in batch["objects"])
        cost |= {
            name: total * size / sum(sizes) for name, size in zip(batch["objects"], sizes, strict=True) if name in cost
        }
    light = {each.object for each in compiles if each.group in ("other", "c10")}
    return {name: math.sqrt(seconds + (0.2 if name in light else HEADER_SECONDS)) for name, seconds in cost.items()}


def draw(weight: dict[str, float], count: int, seed: int) -> dict[str, float]:
    """A systematic sample along the sorted objects, each with its probability of being sampled."""
    step = sum(weight.values()) / count
    point, reached, sample = random.Random(seed).uniform(0, step), 0.0, {}
    for name, value in weight.items():
        reached += value
        while point < reached:
            sample[name] = min(value / step, 1)
            point += step
    return sample


def estimate(seconds: dict[str, float], sample: dict[str, float]) -> tuple[float, float]:
    """The Horvitz-Thompson total, and its standard error by successive differences."""
    parts = [seconds[name] / chance for name, chance in sample.items()]
    spread = sum((later - earlier) ** 2 for earlier, later in zip(parts, parts[1:], strict=False))
    return sum(parts), math.sqrt(spread * len(parts) / (2 * (len(parts) - 1)))


def baseline_toolchain(kind: str, tree: Path) -> str:
    text = (tree / "toolchain.cmake").read_text()
    if kind == "clang":
        return text
    triple = text.split("CMAKE_LIBRARY_ARCHITECTURE ")[1].split(")")[0]
    compilers = f"set(CMAKE_C_COMPILER {triple}-gcc)\nset(CMAKE_CXX_COMPILER {triple}-g++)\n"
    return compilers + text.replace("-fuse-ld=lld", "") + "set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)\n"


def configure(kind: str, tree: Path, work: Path) -> None:
    if not (work / "src").exists():
        shutil.copytree(tree / "src", work / "src", symlinks=True)
        (work / "sysroot").symlink_to(tree / "sysroot")
    (work / "toolchain.cmake").write_text(baseline_toolchain(kind, tree))
    words = shlex.split((tree / "build/crosstorch-configured").read_text().splitlines()[0])
    for name in ("src", "build", "toolchain.cmake"):
        words = [word.replace(str(tree / name), str(work / name)) for word in words if "_LAUNCHER=" not in word]
    record.cpu_seconds(*words, f"-DUSE_PRECOMPILED_HEADERS={kind == 'clang'}", "-Wno-dev", "--log-level=ERROR")


def commands_of(work: Path) -> dict[str, list[str]]:
    commands = [
        shlex.split(entry["command"]) for entry in json.loads((work / "build/compile_commands.json").read_text())
    ]
    return {words[words.index("-o") + 1]: words for words in commands}


def measure(kind: str, tree: Path, work: Path, sample: dict[str, float], jobs: int) -> dict[str, list[float]]:
    """The CPU time and peak memory of each sampled object, and under "header" of upstream's precompiled header."""
    work.mkdir(parents=True, exist_ok=True)
    saved = work / "results.json"
    results: dict[str, list[float]] = json.loads(saved.read_text()) if saved.exists() else {}
    if not results:
        configure(kind, tree, work)
        record.cpu_seconds("ninja", "ATEN_CPU_FILES_GEN_TARGET", "generate-torch-sources", folder=work / "build")
    commands = commands_of(work)

    def compile_one(name: str) -> None:
        if name not in results:
            results[name] = list(record.cpu_seconds(*commands[name], "-w", folder=work / "build"))
            saved.write_text(json.dumps(dict(results)))

    for name in [name for name in commands if name.endswith(".pch")]:
        compile_one(name)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(compile_one, sample))
    return results


def accelerate_gcc(tool: Path, tree: Path, work: Path, sample: dict[str, float], jobs: int) -> dict[str, list[float]]:
    """Compiles each sampled unit in the GCC baseline's tree, through the launcher, by the real build's rules."""
    folder = work / "accelerator"
    shutil.copytree(tree / "accelerator/headers", folder / "headers", dirs_exist_ok=True)
    rules = json.loads((tree / "accelerator/rules.json").read_text().replace('"-Oz"', '"-Os"'))
    (folder / "rules.json").write_text(json.dumps(rules | {"is_gcc": True, "ccache": "", "distcc": ""}))
    (folder / "compiles.tsv").touch()
    commands = commands_of(work)

    def launch(name: str) -> None:
        words = [*commands[name], "-w", "-MD", "-MF", f"{name}.d"]
        record.cpu_seconds(tool.resolve(), "launch-compiler", work, *words, folder=work / "build")

    done = {each.object for each in read_record(work)}
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(launch, [name for name in sample if name not in done]))
    return {each.object: [each.seconds, each.megabytes] for each in read_record(work)}


def gcc_row(compiles: list[Compile], sample: dict[str, float], results: dict[str, list[float]]) -> list[str]:
    """The sample needs only some of the headers. Each of the others is taken to cost as much as they do on average."""
    total, error = estimate({name: results[name][0] for name in sample}, sample)
    header_seconds = statistics.mean(cost[0] for name, cost in results.items() if name.endswith(".gch"))
    total += header_seconds * sum(each.result == "header" for each in compiles)
    return row(f"crosstorch with GCC, from {len(sample)} units", total, error, compiles, results)


def row(name: str, total: float, error: float, compiles: list[Compile], results: dict[str, list[float]]) -> list[str]:
    own = sum(each.seconds for each in compiles)
    peak = max(cost[1] for cost in results.values())
    return [name, f"{total:,.0f} ± {error:,.0f}", f"{total / own:.2f} ± {error / own:.2f}", f"{peak:,.0f}"]


def report(
    compiles: list[Compile],
    sample: dict[str, float],
    baselines: dict[str, dict[str, list[float]]],
    more: list[list[str]],
) -> None:
    own = sum(each.seconds for each in compiles)
    by_group: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for each in compiles:
        by_group["headers" if each.result == "header" else each.group]["crosstorch"] += each.seconds
    group_of = {each.object: each.group for each in compiles}
    rows = []
    for kind, results in baselines.items():
        total, error = estimate({name: results[name][0] for name in sample}, sample)
        total += sum(cost[0] for name, cost in results.items() if name.endswith(".pch"))
        rows.append(row(BASELINES[kind], total, error, compiles, results))
        for name, chance in sample.items():
            by_group[group_of[name]][BASELINES[kind]] += results[name][0] / chance
    rows += more
    rows.append(["crosstorch", f"{own:,.0f}", "1", f"{max(each.megabytes for each in compiles):,.0f}"])
    objects = sum(each.result != "header" for each in compiles)
    header = ["Build", "CPU s", "Times crosstorch's", "Largest compiler, MB"]
    note = (
        f"crosstorch's figure is of all {objects:,} objects and their headers. A baseline's is from a sample of "
        f"{len(sample)}, ± one standard error. Measured on {record.machine()}, at {record.commit()}."
    )
    record.write_section("docs/benchmarks.md", "compile", f"{record.table(header, rows)}\n\n{note}")
    (record.CHECKOUT / "docs/compile-time.svg").write_text(chart.bars("CPU seconds by group of files", by_group))


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("--target", default="cortex-a53")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the SDK and the baselines")
    parser.add_argument("--baseline", action="append", choices=BASELINES, help="default: both")
    parser.add_argument("--sample", type=int, default=80)
    parser.add_argument(
        "--gcc-units", type=int, default=0, help="also sample so many units of the accelerator with GCC"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    build = [arguments.tool, "build", arguments.target, "--from", "source", "--no-verify", "-o", work / "sdk"]
    subprocess.run(build, check=True)
    tree = record.newest_tree(arguments.tool, "torch")
    compiles = read_record(tree)
    sample = draw(weights(tree, compiles), arguments.sample, arguments.seed)
    kinds = arguments.baseline or list(BASELINES)
    baselines = {kind: measure(kind, tree, work / kind, sample, arguments.jobs) for kind in kinds}
    more = []
    if arguments.gcc_units > 0 and "gcc" in kinds:
        costs = {each.object: each.seconds for each in compiles if each.result != "header"}
        units = draw(costs, arguments.gcc_units, arguments.seed)
        more.append(gcc_row(compiles, units, accelerate_gcc(arguments.tool, tree, work / "gcc", units, arguments.jobs)))
    report(compiles, sample, baselines, more)


if __name__ == "__main__":
    main()
