#!/usr/bin/env python3
"""Runs crosstorch itself as on a phone: in an arm64 Debian 13 root, under proot and QEMU, as an ordinary user.

It needs mmdebstrap, libtalloc-dev, make and CROSSTORCH_MIRRORS, and records the result in docs/python.md.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tarfile
import urllib.request
from pathlib import Path

import record

# Debian 12's own proot cannot start a compiler under QEMU.
PROOT = "pool/main/p/proot/proot_5.4.0.orig.tar.gz"
PROOT_SHA256 = "29248aac2a7ce10c3bd5ee5602742ec33b2532310ff9cf73b79f3c133e5a5f68"
PACKAGES = """
    apt base-files ca-certificates clang-19 cmake coreutils dash debian-archive-keyring dpkg libarchive-dev libc-bin
    libcli11-dev libelf-dev libfmt-dev libre2-dev libssl-dev libtomlplusplus-dev lld-19 llvm-19 ninja-build
    nlohmann-json3-dev python3 python3-pip
"""
NOBODY = 65534
BUILDS = [[], ["--from", "source", "--without", "torch,opencv", "--with", "zlib"]]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


class Phone:
    def __init__(self, work: Path) -> None:
        self.mirror = os.environ["CROSSTORCH_MIRRORS"].split()[0]
        self.work, self.root, self.home = work, work / "root", work / "home"
        self.proot = work / "proot-5.4.0/src/proot"
        self.user = NOBODY if os.geteuid() == 0 else None
        self.home.mkdir(parents=True, exist_ok=True)
        if self.user is not None:
            os.chown(self.home, self.user, self.user)
        if not self.proot.exists():
            self.build_proot()
        if not self.root.exists():
            self.unpack_root()

    def build_proot(self) -> None:
        archive, _ = urllib.request.urlretrieve(f"{self.mirror}/{PROOT}", self.work / "proot.tar.gz")
        if hashlib.sha256(Path(archive).read_bytes()).hexdigest() != PROOT_SHA256:
            sys.exit(f"{PROOT} does not have its hash")
        with tarfile.open(archive) as tar:
            tar.extractall(self.work)
        run("make", "-C", self.proot.parent, "WITHOUT_PYTHON=1", "proot")

    def unpack_root(self) -> None:
        draft, packages = self.work / "draft", ",".join(PACKAGES.split())
        run("mmdebstrap", "--variant=extract", "--arch=arm64", f"--include={packages}", "trixie", draft, self.mirror)
        draft.rename(self.root)

    def build_tool(self) -> Path:
        """Returns its path in the root."""
        build = self.work / "tool"
        options = {
            "CMAKE_SYSTEM_NAME": "Linux",
            "CMAKE_SYSROOT": self.root,
            "CMAKE_FIND_ROOT_PATH_MODE_PROGRAM": "NEVER",
            "CMAKE_LIBRARY_ARCHITECTURE": "aarch64-linux-gnu",
            "CMAKE_CXX_COMPILER": "clang++-19",
            "CMAKE_CXX_COMPILER_TARGET": "aarch64-linux-gnu",
            "CMAKE_CXX_FLAGS_RELEASE": "-O1",
            "CMAKE_EXE_LINKER_FLAGS": "-fuse-ld=lld",
        }
        folders = ":".join(f"{self.root}/usr/{each}/pkgconfig" for each in ("lib/aarch64-linux-gnu", "share"))
        search = ["env", f"PKG_CONFIG_SYSROOT_DIR={self.root}", f"PKG_CONFIG_LIBDIR={folders}"]
        defines = [f"-D{name}={value}" for name, value in options.items()]
        run(*search, "cmake", "-G", "Ninja", "-S", record.CHECKOUT, "-B", build, *defines)
        run(*search, "ninja", "-C", build, "crosstorch")
        return Path("/opt/crosstorch")

    def output_of(self, *command: str | Path) -> str:
        # apt reaches the mirror with this machine's settings.
        binds = ["/dev", "/proc", "/sys", "/tmp"]
        binds += ["/etc/hosts", "/etc/resolv.conf", "/etc/passwd", "/etc/apt/apt.conf.d"]
        binds += [f"{self.home}:/home/user", f"{self.work / 'tool'}:/opt"]
        proot: list[str | Path] = [
            self.proot,
            "-r",
            self.root,
            "-q",
            "qemu-aarch64 -cpu cortex-a53",
            "-w",
            "/home/user",
        ]
        proot += [word for bind in binds for word in ("-b", bind)]
        variables = {"HOME": "/home/user", "PATH": "/usr/bin", "CROSSTORCH_MIRRORS": self.mirror}
        # QEMU 7.2 may hang in GLib's own allocator when a program with threads starts another.
        variables["G_SLICE"] = "always-malloc"
        done = subprocess.run(
            [*proot, *command], env=variables, user=self.user, group=self.user, stdout=subprocess.PIPE, check=True
        )
        return done.stdout.decode()


def build_row(phone: Phone, tool: Path, flags: list[str]) -> list[str]:
    sdk = json.loads(phone.output_of(tool, "build", "native", *flags, "-o", f"sdk{len(flags)}", "--json"))
    passed = sum(check["result"] == "passed" for check in sdk["checks"])
    return [f"`{' '.join(['crosstorch build native', *flags])}`", f"`{sdk['status']}`, with {passed} checks passed"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda text: Path(text).resolve(), help="a folder that all users can reach")
    commit = record.commit()
    phone = Phone(parser.parse_args().work)
    tool = phone.build_tool()
    table = record.table(["In the root", "Result"], [build_row(phone, tool, flags) for flags in BUILDS])
    record.write_section("docs/python.md", "phone", f"{table}\n\nRun on an emulated cortex-a53 (QEMU), at {commit}.")


if __name__ == "__main__":
    main()
