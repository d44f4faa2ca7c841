#!/usr/bin/env python3
"""Runs PyTorch's OpInfo samples through the small runtime on x86-64-v3, and writes the results to docs/operators.md.

Run it with a Python that has torch, torchvision and expecttest. Each operator is one entry point of a model that has
many. The folder keeps the outcomes, and a later run tries only the operators that have not passed.
"""

import dataclasses
import fnmatch
import gc
import json
import logging
import os
import sys
import tomllib
import warnings
from pathlib import Path

import record

sys.path[:0] = [str(record.CHECKOUT / "python"), str(record.CHECKOUT / "bench/workloads")]
os.environ["OMP_NUM_THREADS"] = "1"
warnings.simplefilter("ignore")
logging.disable()
gc.set_threshold(200_000, 50, 100)

import torch  # noqa: E402
from crosstorch.compiler.operators import Operators  # noqa: E402
from operator_cases import Case, all_cases, core_operators  # noqa: E402
from operator_model import Model, Outcome  # noqa: E402

CASES_IN_A_MODEL = 125
HEADINGS = {
    "wrong": "Wrong",
    "missing": "Shipped with libtorch",
    "failed": "Failing to compile or to run",
    "excluded": "Not counted, because no sample can be exported for inference",
}


def make_sdk(tool: Path, sdk: Path) -> None:
    packages = ["--without", "torch,torchvision,opencv", "--with", "crosstorch-runtime"]
    record.output_of(tool, "build", "x86-64-v3", *packages, "--no-verify", "-o", sdk, folder=sdk.parent)


def row(name: str, statuses: list[str]) -> list[str]:
    counted = [each for each in statuses if each != "excluded"]
    passed = counted.count("passed")
    return [name, str(len(counted)), f"{passed} ({passed / len(counted):.1%})", str(counted.count("wrong"))]


def core_status(operator: str, outcomes: dict[str, Outcome]) -> str:
    statuses = {each.status for each in outcomes.values() if operator in each.operators}
    return next((status for status in ("wrong", "passed") if status in statuses), "failed")


def report(cases: list[Case], outcomes: dict[str, Outcome]) -> str:
    core = {operator: core_status(operator, outcomes) for operator in core_operators()}
    groups = {
        "float32": "OpInfo, float32",
        "other": "Other types, and Core ATen without OpInfo",
        "torchvision": "torchvision",
    }
    rows = [row("Core ATen", list(core.values()))]
    rows += [row(title, [outcomes[c.name].status for c in cases if c.group == key]) for key, title in groups.items()]
    lists = {"Core ATen operators that no passing sample calls": [name for name in core if core[name] != "passed"]}
    for status, heading in HEADINGS.items():
        lists[heading] = sorted(name for name, each in outcomes.items() if each.status == status)
    parts = [record.table(["Set", "Operators", "Pass", "Wrong"], rows)]
    parts += [f"{heading}: {', '.join(f'`{each}`' for each in names)}." for heading, names in lists.items() if names]
    samples = sum(each.samples for each in outcomes.values())
    parts.append(
        f"Measured at {record.commit()} with torch {torch.__version__} and {samples} samples, on {record.machine()}."
    )
    return "\n\n".join(parts)


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="keeps the SDK, the build and the outcomes")
    parser.add_argument("--samples", type=int, default=2, help="the most samples for each operator")
    parser.add_argument("--only", nargs="+", metavar="GLOB", help="try these operators again, and write no page")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder / "inductor")
    make_sdk(options.tool.resolve(), folder / "sdk")
    runtime = record.CHECKOUT / "runtime"
    operators = Operators(tomllib.loads((runtime / "operators.toml").read_text(encoding="utf-8")))
    file = folder / f"outcomes-{torch.__version__}-{options.samples}.json"
    outcomes = {name: Outcome(**each) for name, each in json.loads(file.read_text()).items()} if file.exists() else {}
    cases = all_cases()
    if options.only:
        pending = [each for each in cases if any(fnmatch.fnmatch(each.name, glob) for glob in options.only)]
    else:
        pending = [each for each in cases if each.name not in outcomes or outcomes[each.name].status != "passed"]
    for first in range(0, len(pending), CASES_IN_A_MODEL):
        model = Model(folder, runtime, folder / "sdk", operators)
        for name, outcome in model.try_cases(pending[first : first + CASES_IN_A_MODEL], options.samples).items():
            outcomes[name] = outcome
            if outcome.status != "passed":
                print(f"{name}: {outcome.status}: {outcome.detail}", file=sys.stderr)
        file.write_text(json.dumps({name: dataclasses.asdict(each) for name, each in outcomes.items()}))
    if not options.only:
        record.write_section("docs/operators.md", "opinfo", report(cases, outcomes))
    if any(each.status == "wrong" for each in outcomes.values()):
        raise SystemExit("some results are wrong")


if __name__ == "__main__":
    with torch.no_grad():
        main()
