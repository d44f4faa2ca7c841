#!/usr/bin/env python3
"""Follows docs/tutorial.md in an empty folder, and records the sizes of what it makes."""

import json
import tempfile
from pathlib import Path

import record

FOLDERS = {"sdk": "The SDK", "build": "The build folder", "ship": "The bundle", "ship.debug": "Its debug information"}


def main() -> None:
    tool = record.parser(__doc__).parse_args().tool.resolve()
    commands: list[list[str | Path]] = [
        [tool, "init", "raspberry-pi-4", "--os", "bookworm"],
        [tool, "build"],
        ["cmake", "--preset", "default"],
        ["cmake", "--build", "--preset", "default"],
        ["ctest", "--preset", "default"],
        [tool, "bundle", "--sdk", "sdk", "-o", "ship", "build/app"],
    ]
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        for command in commands:
            record.output_of(*command, folder=project)
        packages = json.loads((project / "sdk/sdk.json").read_text())["packages"]
        rows = [[f"`{name}/`", what, str(record.megabytes(project / name))] for name, what in FOLDERS.items()]
    torch = next(each["version"] for each in packages if each["name"] == "torch")
    note = f"Measured by `bench/tutorial.py` with torch {torch}, at {record.commit()}."
    record.write_section(
        "docs/tutorial.md", "tutorial", f"{record.table(['Folder', 'Contents', 'MB'], rows)}\n\n{note}"
    )


if __name__ == "__main__":
    main()
