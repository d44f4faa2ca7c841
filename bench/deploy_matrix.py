#!/usr/bin/env python3
"""Deploys a small model to targets as a program and as a library, and records the results in docs/support.md.

Example: bench/deploy_matrix.py --folder /var/tmp/matrix armv7 riscv64

It needs a python3 with torch on PATH. The folder keeps each target's products and figures, and the table has every
target that has figures there. Further options go to `crosstorch deploy`.
"""

import json
import sys
from pathlib import Path
from typing import Any

import record

PRODUCTS = {"program": [], "library": ["--library"]}


def deploy(tool: Path, model: Path, target: str, flags: list[str]) -> dict[str, Any]:
    results = {}
    for product, more in PRODUCTS.items():
        output = model.with_name(f"{Path(target).stem}-{product}")
        command = ["deploy", str(model), target, "--slim", "--json", f"--output={output}", *more, *flags]
        results[product] = json.loads(record.output_of(tool, *command))
    return results


def code_megabytes(result: Any) -> str:
    """The size of a library is that of the shared one."""
    libraries = [file for suffix in ("so", "dylib") for file in Path(result["output"]).glob(f"libmodel.{suffix}")]
    return f"{(libraries[0].stat().st_size if libraries else result['bytes'] - result['weight_bytes']) / 1e6:.1f}"


def status(result: Any) -> str:
    return f"`{result['status']}`" + (f" on {result['ran_on']}" if result["ran_on"] else "")


def row(name: str, figures: Any) -> list[str]:
    results = [figures[product] for product in PRODUCTS]
    statuses = "; the library is ".join(dict.fromkeys(map(status, results)))
    note = f"; {figures['note']}" if figures["note"] else ""
    return [f"`{name}`", statuses + note, *map(code_megabytes, results), figures["commit"]]


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--note", default="", help="say this beside the status, such as what stood in for a device")
    parser.add_argument("targets", nargs="*")
    arguments, flags = parser.parse_known_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    model = folder / "model.pt2"
    if not model.exists():
        record.output_of(sys.executable, record.CHECKOUT / "bench/workloads/small_model.py", model)
    for target in arguments.targets:
        figures = {"note": arguments.note, "commit": record.commit()}
        figures |= deploy(arguments.tool.resolve(), model, target, flags)
        (folder / f"{Path(target).stem}.json").write_text(json.dumps(figures))
    rows = [row(file.stem, json.loads(file.read_text())) for file in sorted(folder.glob("*.json"))]
    header = ["`crosstorch deploy`", "Program and library", "Bundle, MB", "Library, MB", "Commit"]
    record.write_section("docs/support.md", "deploy", record.table(header, rows))


if __name__ == "__main__":
    main()
