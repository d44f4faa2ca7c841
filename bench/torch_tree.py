#!/usr/bin/env python3
"""Makes a stand-in for a recursive clone of PyTorch: a served tarball, with third_party/ filled in upstream's layout.

The submodules are the releases that their own recipes name, not upstream's pinned commits. The tree also gets what a
build inside it would have left. Example: bench/torch_tree.py 2.6.0 pytorch
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
import tomllib
import urllib.request
from pathlib import Path
from typing import Any

import record

LEFTOVERS = {
    "CMakeCache.txt": "CMAKE_HOME_DIRECTORY:INTERNAL=/elsewhere\n",
    "aten/src/ATen/Config.h": "#error left by an earlier build\n",
    "aten/src/ATen/native/cpu/Activation.cpp.DEFAULT.cpp": "#error left by an earlier build\n",
}


def recipe(package: str) -> dict[str, Any]:
    return tomllib.loads((record.CHECKOUT / "data/recipes" / package / "source.toml").read_text())


def unpack(archive: dict[str, Any], into: Path) -> None:
    with urllib.request.urlopen(os.environ["CROSSTORCH_MIRRORS"].split()[0] + "/" + archive["pool"]) as response:
        content = response.read()
    if hashlib.sha256(content).hexdigest() != archive["sha256"]:
        sys.exit(f"{archive['pool']} has another hash than the recipe's")
    into.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile() as file, tempfile.TemporaryDirectory() as folder:
        Path(file.name).write_bytes(content)
        subprocess.run(["tar", "-xf", file.name, "-C", folder], check=True)
        top = Path(folder, archive["from"]) if "from" in archive else next(Path(folder).iterdir())
        subprocess.run(["cp", "-RT", top, into], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir()
    torch = recipe("torch")
    for archive in next(each for each in torch["release"] if each["version"] == arguments.version)["archive"]:
        unpack(archive, arguments.folder / archive.get("into", ""))
    for each in torch["own"]["bundled"]:
        unpack(recipe(each["package"])["release"][0]["archive"][0], arguments.folder / each["folder"])
    for path, content in LEFTOVERS.items():
        (arguments.folder / path).write_text(content)


if __name__ == "__main__":
    main()
