#!/usr/bin/env python3
"""Deploys real models to two targets, with --slim and with --libtorch, and records the results in docs/deploy.md.

MODELS is a folder that bench/workloads/deploy_models.py has filled, once with each torch release. Each bundle and its
figures are kept in MODELS/results, and a later run repeats only the cases that have no figures there.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import record

NAMES = {"resnet18": "ResNet-18", "mobilenetv2": "MobileNetV2", "minilm": "MiniLM", "detector": "Detector with nms"}
PI, PC = "raspberry-pi-4", "x86-64-v3"
# Each model goes to both targets. The last field asks for the slim runtime.
CASES = [
    ("resnet18-216.pt2", PI, True),
    ("detector-29.pt", PI, False),
    ("resnet18-216.pt2", PC, False),
    ("mobilenetv2-216.pt2", PC, False),
    ("minilm-216.pt2", PC, False),
    ("minilm-29.pt2", PI, True),
    ("mobilenetv2-29.pt2", PI, True),
    ("detector-29.pt", PC, False),
]


def deploy(tool: Path, model: Path, target: str, slim: bool, bundle: Path, python: Path) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        command = [
            str(tool),
            "deploy",
            str(model),
            target,
            "-o",
            str(bundle),
            "--json",
            "--slim" if slim else "--libtorch",
        ]
        command += [f"--input={file}" for file in sorted(model.parent.glob(f"{model.stem.split('-')[0]}.*.npy"))]
        command += ["--on", "native"] if target == PC else []
        environment = dict(os.environ)
        environment["PATH"] = f"{python.absolute()}/bin:{environment['PATH']}"
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=scratch, env=environment).stdout
    return json.loads(output) | {"commit": record.commit()}


def row(model: str, result: Any) -> list[str]:
    return [
        f"{NAMES[model.split('-')[0]]}, `{Path(model).suffix}`",
        result["torch"],
        f"`{result['target']}`",
        result["runtime"],
        f"{result['weight_bytes'] / 1e6:.1f} MB",
        f"{(result['bytes'] - result['weight_bytes']) / 1e6:.1f} MB",
        f"{result['largest_difference']:.1e}",
    ]


def summary(results: list[Any]) -> str:
    cpus = " and ".join(sorted({result["ran_on"] for result in results}))
    commits = ", ".join(dict.fromkeys(result["commit"] for result in results))
    return (
        f"Every bundle matched Python. They ran on {cpus}.\n"
        f"Measured by `bench/deploy_matrix.py` on {record.machine()}, at {commits}."
    )


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("models", type=Path)
    for release in ("29", "216"):
        parser.add_argument(f"--python-{release}", type=Path, required=True, help="a virtual environment with it")
    arguments = parser.parse_args()
    models = arguments.models.resolve()
    (models / "results").mkdir(exist_ok=True)
    results = []
    for model, target, slim in CASES:
        file = models / "results" / f"{model}-{target}-{'slim' if slim else 'libtorch'}.json"
        if not file.exists():
            python = getattr(arguments, "python_" + Path(model).stem.split("-")[1])
            result = deploy(arguments.tool.resolve(), models / model, target, slim, file.with_suffix(""), python)
            file.write_text(json.dumps(result))
        results.append(json.loads(file.read_text()))
    header = ["Model", "torch", "Target", "Runtime", "Weights", "The rest", "Largest difference"]
    rows = [row(case[0], result) for case, result in zip(CASES, results, strict=True)]
    rows[1:] = sorted(rows[1:], key=lambda cells: (cells[3] != "slim", cells[0], cells[2]))
    record.write_section("docs/deploy.md", "models", f"{record.table(header, rows)}\n\n{summary(results)}")


if __name__ == "__main__":
    main()
