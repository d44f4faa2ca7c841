#!/usr/bin/env python3
"""Runs one row of the support matrix, and records it in data/support.toml and docs/support.md.

Example: bench/matrix.py raspberry-pi-4 --torch 1.13

A folder that --source names must be the same afterwards, byte for byte. Where nothing can run the self-test,
the examples must link too: both, or only classify where the library cannot train.
"""

import hashlib
import itertools
import json
import shlex
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

import record
import sample

SUPPORT = record.CHECKOUT / "data/support.toml"
MAIN = ("torch", "torchvision", "opencv", "cuda")
Row = dict[str, Any]


def link_examples(sdk: Path, *, trains: bool) -> None:
    for name in ("classify", "train") if trains else ("classify",):
        with tempfile.TemporaryDirectory() as build:
            record.build_example(name, sdk, Path(build))


def run_examples(tool: Path, sdk: Path, model: Path, image: Path) -> None:
    """Builds and runs both examples. Each exits with an error if it fails."""
    for name, inputs in (("train", []), ("classify", [model.resolve(), image.resolve()])):
        with tempfile.TemporaryDirectory() as build:
            program = record.build_example(name, sdk, Path(build))
            print(record.output_of(tool, "run", "--sdk", sdk.resolve(), "--", program, *inputs, folder=Path(build)))


def run_row(tool: Path, target: str, flags: list[str], sdk: Path, on: str | None) -> Row:
    started = time.monotonic()
    build = subprocess.run([tool, "build", target, *flags, "-o", sdk, "--json"], stdout=subprocess.PIPE, check=False)
    if build.returncode != 0:
        sys.exit(f"the build ended with status {build.returncode}; nothing is recorded")
    manifest = json.loads(record.output_of(tool, "verify", sdk, "--on", on, "--json") if on else build.stdout)
    if manifest["status"] not in ("proven", "linked"):
        sys.exit(f"the SDK is {manifest['status']}; nothing is recorded")
    if manifest["status"] == "linked" and set(MAIN[:3]) <= {each["name"] for each in manifest["packages"]}:
        link_examples(sdk, trains="mobile" not in ",".join(flags).split(","))
    print(f"this run took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return {
        "target": manifest["target"],
        "flags": shlex.join(flags),
        "status": manifest["status"],
        "ran_on": manifest["ran_on"],
        "packages": [f"{each['name']} {each['version']}" for each in manifest["packages"] if each["name"] in MAIN],
        "glibc": manifest["glibc"],
        "limits": [limit["check"] for limit in manifest["limits"]],
        "not_run": [check["name"] for check in manifest["checks"] if check["result"] == "not-run"],
        "cpu_seconds": round(sum(step["cpu_seconds"] for step in manifest["steps"])),
        "megabytes": record.megabytes(sdk),
    }


def sample_row(tool: Path, target: str, flags: list[str], globs: list[str]) -> Row:
    plan = json.loads(record.output_of(tool, "build", target, *flags, "--dry-run", "--json"))
    torch = next(step for step in plan["steps"] if step["name"] == "torch")
    count = sample.compile_sample(tool, [target, *flags], globs)
    return {
        "target": plan["target"],
        "flags": shlex.join(flags),
        "status": "configured",
        "ran_on": "",
        "packages": [f"torch {torch['version']} ({count} files compiled)"],
        "glibc": plan["glibc"],
        "limits": [],
    }


def own_folders_digest(flags: list[str]) -> str:
    digest = hashlib.sha256()
    sources = [value.partition("=")[2] for flag, value in itertools.pairwise(flags) if flag == "--source"]
    for path in sorted(path for source in sources for path in Path(source).rglob("*")):
        digest.update(f"{path} {path.lstat().st_mode} {path.lstat().st_mtime_ns}".encode())
        digest.update(path.read_bytes() if path.is_file() else b"")
    return digest.hexdigest()


def save(rows: list[Row]) -> None:
    lines = ["# Written by bench/matrix.py.", "format = 1"]
    for row in rows:
        lines += ["", "[[route]]", *(f"{key} = {json.dumps(value)}" for key, value in row.items())]
    SUPPORT.write_text("\n".join(lines) + "\n")


def cells(row: Row) -> list[str]:
    ran_on = row["ran_on"].replace("an emulated", "emulated").replace(" (QEMU)", "")
    return [
        f"`{row['target']} {row['flags']}".strip() + "`",
        f"`{row['status']}`"
        + (f", {ran_on}" if ran_on else "")
        + (f" ({row['stand_in']})" if row.get("stand_in") else "")
        + (f"; {row['note']}" if row.get("note") else "")
        + (f"; not run: {', '.join(row['not_run'])}" if row.get("not_run") else ""),
        next(each.removeprefix("torch ") for each in row["packages"] if each.startswith("torch ")),
        ", ".join(row["limits"]),
        row["commit"],
    ]


def write_table(rows: list[Row]) -> None:
    header = ["`crosstorch build`", "Status", "torch", "Declared limits", "Commit"]
    record.write_section("docs/support.md", "matrix", record.table(header, [cells(row) for row in rows]))


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("-o", "--output", type=Path, help="keep the SDK here")
    parser.add_argument("--resumed", action="store_true", help="build trees are reused, so record no CPU time")
    parser.add_argument("--sample", action="append", metavar="GLOB", help="only configure torch, and compile these")
    parser.add_argument("--stand-in", metavar="WHAT", help="this is not the real thing, so the row is untested")
    parser.add_argument("--on", metavar="WHERE", help="run the self-test there, after the build")
    parser.add_argument("--note", help="say this beside the status")
    parser.add_argument(
        "--examples", nargs=2, type=Path, metavar=("MODEL", "IMAGE"), help="also run examples/train and classify"
    )
    parser.add_argument("target")
    arguments, flags = parser.parse_known_args()
    commit = record.commit()  # The checkout may move on during a long build.
    before = own_folders_digest(flags)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.sample:
            new = sample_row(arguments.tool, arguments.target, flags, arguments.sample)
        else:
            sdk = arguments.output or Path(scratch) / "sdk"
            new = run_row(arguments.tool, arguments.target, flags, sdk, arguments.on)
            if arguments.examples:
                run_examples(arguments.tool.resolve(), sdk, *arguments.examples)
                new["examples"] = True
    if own_folders_digest(flags) != before:
        sys.exit("the build changed a source folder; nothing is recorded")
    new["commit"] = commit
    if arguments.note:
        new["note"] = arguments.note
    if arguments.stand_in:
        new |= {
            "status": "untested",
            "ran_on": "",
            "stand_in": f"{new['status']} with a stand-in for {arguments.stand_in}",
        }
    if arguments.resumed:
        new.pop("cpu_seconds", None)
    rows = {(row["target"], row["flags"]): row for row in [*tomllib.loads(SUPPORT.read_text()).get("route", []), new]}
    ordered = [rows[key] for key in sorted(rows)]
    save(ordered)
    write_table(ordered)


if __name__ == "__main__":
    main()
