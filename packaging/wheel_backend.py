"""The build backend of the wheel. It is scikit-build-core's, and also works without a compiler and without root.

If the machine lacks one of the packages in build-packages.txt, all of them are downloaded from its own apt sources and
unpacked into a temporary folder, which serves as the compiler's sysroot.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

HERE = Path(__file__).resolve().parent
PACKAGES = (HERE / "build-packages.txt").read_text().split()


def lacks_packages() -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}\n", *PACKAGES]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.returncode != 0 or set(answer.stdout.split()) != {"installed"}


def download_packages(state: Path) -> list[Path]:
    """With an empty list of installed packages, apt takes every dependency."""
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    settings = {
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Dir::Etc::sourceparts": "sources.list.d",
        "APT::Update::Error-Mode": "persistent",
    }
    apt = ["apt-get", "-q", "-c", str(HERE.parent / "data/templates/apt.conf")]
    apt += [f"-o{name}={value}" for name, value in settings.items()]
    # An unrelated source may fail. The next command reports it if that matters.
    subprocess.run([*apt, "update"], check=False)
    if subprocess.run([*apt, "install", "--yes", "--download-only", *PACKAGES], check=False).returncode != 0:
        sys.exit(f"error: apt cannot download the compiler\n  help: check the network, or install {' '.join(PACKAGES)}")
    return sorted(state.glob("archives/*.deb"))


def unpack(package: Path, root: Path) -> list[Path]:
    """Returns the package's files, and lists them where dpkg would, for bundle_libraries.py."""
    archive = subprocess.run(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE, check=True).stdout
    tar = ["tar", "--extract", "--verbose", "--keep-directory-symlink", "--directory", str(root)]
    names = subprocess.run(tar, input=archive, stdout=subprocess.PIPE, check=True).stdout
    (root / "var/lib/dpkg/info" / f"{package.name.partition('_')[0]}.list").write_bytes(names)
    return [root / os.fsdecode(name) for name in names.splitlines()]


def make_sysroot(packages: list[Path], root: Path, libraries: Path) -> None:
    """`libraries` gets links to the shared libraries, except for glibc's, which must match the machine's loader."""
    for folder in (root / "var/lib/dpkg/info", libraries):
        folder.mkdir(parents=True)
    for name in ("bin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for package in packages:
        for file in unpack(package, root):
            if file.is_symlink() and (target := file.readlink()).is_absolute():
                file.unlink()
                file.symlink_to(root / target.relative_to("/"))
            if file.match("lib/*-gnu/lib*.so*") and not package.name.startswith(("libc6_", "libc6-dev_")):
                (libraries / file.name).symlink_to(file)


def sysroot_environment(root: Path, libraries: Path) -> dict[str, str]:
    definitions = {"CMAKE_SYSROOT": root, "CMAKE_CXX_COMPILER": root / "usr/bin/g++"}
    words = shlex.join(f"-D{name}={value}" for name, value in definitions.items())
    return {
        "CMAKE_ARGS": f"{words} {os.environ.get('CMAKE_ARGS', '')}",
        "LD_LIBRARY_PATH": str(libraries),
        "PATH": f"{root}/usr/bin:{os.environ['PATH']}",
        "PKG_CONFIG_LIBDIR": ":".join(str(folder) for folder in root.glob("usr/**/pkgconfig")),
        "PKG_CONFIG_SYSROOT_DIR": str(root),
    }


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        if shutil.which("apt-get") and lacks_packages():
            root, libraries = Path(scratch, "root"), Path(scratch, "libraries")
            make_sysroot(download_packages(Path(scratch, "apt")), root, libraries)
            os.environ.update(sysroot_environment(root, libraries))
        return str(build.build_wheel(wheel_directory, config_settings, metadata_directory))
