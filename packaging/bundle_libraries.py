"""Copies the shared libraries that the installed program loads into the wheel, with their licences.

usage: bundle_libraries.py PREFIX SYSROOT
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

# apt itself needs these, so every machine that crosstorch runs on has them.
SYSTEM_LIBRARIES = re.compile(r"lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+)\.so.*")
# Their code is compiled into the program.
HEADER_PACKAGES = {"libcli11-dev", "nlohmann-json3-dev"}


def loaded_libraries(program: Path) -> dict[str, str]:
    listing = subprocess.run(["ldd", program], stdout=subprocess.PIPE, text=True, check=True).stdout
    if "not found" in listing:
        sys.exit(f"error: {program} does not find its libraries:\n{listing}")
    found = re.findall(r"(\S+) => (.+) \(0x", listing)
    return {name: path for name, path in found if not SYSTEM_LIBRARIES.fullmatch(name)}


def packages_with(names: set[str], root: Path) -> set[str]:
    lists = root.glob("var/lib/dpkg/info/*.list")
    owners = [each for each in lists if names & {line.rpartition("/")[2] for line in each.read_text("latin-1").split()}]
    return {each.stem.partition(":")[0] for each in owners}


def main() -> None:
    prefix, root = Path(sys.argv[1]), Path(sys.argv[2])
    libraries = loaded_libraries(prefix / "bin/crosstorch")
    for folder in ("bin/crosstorch-libraries", "licenses"):
        (prefix / folder).mkdir()
    for name, path in libraries.items():
        shutil.copyfile(path, prefix / "bin/crosstorch-libraries" / name)
    for package in packages_with(set(libraries), root) | HEADER_PACKAGES:
        if (notice := root / "usr/share/doc" / package / "copyright").exists():
            shutil.copyfile(notice, prefix / "licenses" / package)


if __name__ == "__main__":
    main()
