#!/usr/bin/env python3
"""Times the prebuilt SDK: assembling it from cached downloads, the same command again, and a user's own compile with
and without crosstorch_precompile. Run it on an idle machine."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import record

EXAMPLE = record.CHECKOUT / "examples/train"


def wall_seconds(*command: str | Path) -> float:
    started = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - started


def edit_seconds(sdk: Path, project: Path, precompile: bool) -> float:
    """The CPU time of rebuilding the training example after an edit."""
    shutil.copytree(EXAMPLE, project)
    with (project / "CMakeLists.txt").open("a") as lists:
        lists.write("crosstorch_precompile(train)\n" if precompile else "")
    record.cpu_seconds("cmake", "-G", "Ninja", "-B", "build", "--toolchain", sdk / "toolchain.cmake", folder=project)
    if precompile:
        record.cpu_seconds("ninja", "-C", "build", folder=project)
    for source in project.glob("*.cpp"):
        source.write_text(source.read_text() + "// An edit.\n")
    return record.cpu_seconds("ninja", "-C", "build", folder=project)[0]


def main() -> None:
    tool = record.parser(__doc__).parse_args().tool
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        os.environ["CROSSTORCH_CACHE"] = str(work / "cache")
        build: list[str | Path] = [tool, "build", "cortex-a53", "--no-verify", "-o", work / "sdk"]
        from_nothing = wall_seconds(*build)
        for folder in ("cache/layers", "sdk"):
            shutil.rmtree(work / folder)
        rows = [
            ["From an empty cache, before the proof", f"{from_nothing:.1f} s"],
            ["With the downloads cached, before the proof", f"{wall_seconds(*build):.1f} s"],
            ["The same command again", f"{wall_seconds(*build):.2f} s"],
        ]
        plain, quick = (edit_seconds(work / "sdk", work / f"project-{flag}", flag) for flag in (False, True))
    rows.append(["Rebuilding `examples/train` after an edit", f"{plain:.1f} CPU s"])
    rows.append(["The same with `crosstorch_precompile`", f"{quick:.1f} CPU s, {plain / quick:.1f} times quicker"])
    note = f"Measured on {record.machine()}, beside a mirror, at {record.commit()}."
    record.write_section(
        "docs/benchmarks.md", "sdk", f"{record.table(['Prebuilt `cortex-a53`', 'Time'], rows)}\n\n{note}"
    )


if __name__ == "__main__":
    main()
