#!/usr/bin/env python3
"""Stands in for a phone with an arm64 Debian 13 root, under proot and QEMU, as an ordinary user.

It runs crosstorch itself there, or with --wheels installs and tries those of an SDK. It needs mmdebstrap,
libtalloc-dev, make and CROSSTORCH_MIRRORS, and records the result in docs/support.md.
"""

import argparse
import ctypes
import errno
import hashlib
import json
import os
import shutil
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


def hide_clone3() -> None:
    """Makes this process and its children start threads with clone, as on a kernel that has no clone3.

    This proot mistakes a thread that clone3 started for a process with its own heap, and then corrupts QEMU's heap.
    """
    allow, fail_with = 0x7FFF0000, 0x00050000
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(allow))
    clone3 = seccomp.seccomp_syscall_resolve_name(b"clone3")
    if seccomp.seccomp_rule_add(rules, fail_with | errno.ENOSYS, clone3, 0) or seccomp.seccomp_load(rules):
        sys.exit("cannot hide clone3 from proot")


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
        self.unpack(self.root, "arm64", PACKAGES.split())
        # Debian 12's QEMU may hang when a program with threads starts another.
        self.unpack(work / "qemu", record.output_of("dpkg", "--print-architecture"), ["qemu-user"])
        (work / "tool").mkdir(exist_ok=True)
        hide_clone3()

    def build_proot(self) -> None:
        archive, _ = urllib.request.urlretrieve(f"{self.mirror}/{PROOT}", self.work / "proot.tar.gz")
        if hashlib.sha256(Path(archive).read_bytes()).hexdigest() != PROOT_SHA256:
            sys.exit(f"{PROOT} does not have its hash")
        with tarfile.open(archive) as tar:
            tar.extractall(self.work)
        run("make", "-C", self.proot.parent, "WITHOUT_PYTHON=1", "proot")

    def unpack(self, folder: Path, arch: str, packages: list[str]) -> None:
        if not folder.exists():
            draft, include = self.work / "draft", f"--include={','.join(packages)}"
            shutil.rmtree(draft, ignore_errors=True)
            run("mmdebstrap", "--variant=extract", f"--arch={arch}", include, "trixie", draft, self.mirror)
            draft.rename(folder)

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
        # apt reaches the mirror with this machine's settings. pip needs certificates, and no install script made any.
        binds = ["/dev", "/proc", "/sys", "/tmp"]
        binds += ["/etc/hosts", "/etc/resolv.conf", "/etc/passwd", "/etc/apt/apt.conf.d", "/etc/ssl/certs"]
        binds += [f"{self.home}:/home/user", f"{self.work / 'tool'}:/opt"]
        qemu = f"{self.work}/qemu/usr/bin/qemu-aarch64 -cpu cortex-a53"
        proot: list[str | Path] = [self.proot, "-r", self.root, "-q", qemu, "-w", "/home/user"]
        proot += [word for bind in binds for word in ("-b", bind)]
        variables = {"HOME": "/home/user", "PATH": "/usr/bin", "CROSSTORCH_MIRRORS": self.mirror}
        done = subprocess.run(
            [*proot, *command], env=variables, user=self.user, group=self.user, stdout=subprocess.PIPE, check=True
        )
        return done.stdout.decode()


def build_row(phone: Phone, tool: Path, flags: list[str]) -> list[str]:
    sdk = json.loads(phone.output_of(tool, "build", "native", *flags, "-o", f"sdk{len(flags)}", "--json"))
    passed = sum(check["result"] == "passed" for check in sdk["checks"])
    return [f"`{' '.join(['crosstorch build native', *flags])}`", f"`{sdk['status']}`, with {passed} checks passed"]


def wheel_rows(phone: Phone, sdk: Path) -> list[list[str]]:
    folder = phone.home / "wheels"
    for earlier in (folder, phone.home / ".local"):
        shutil.rmtree(earlier, ignore_errors=True)
    wheels = sorted((sdk / "wheels").glob("*.whl"))
    if not wheels:
        sys.exit(f"{sdk} has no wheels: build it --with python")
    # This machine's pip downloads the wheels' dependencies, because it has the settings for the package index.
    platforms = [f"--platform=manylinux_2_{glibc}_aarch64" for glibc in range(17, 42)]
    run("pip3", "download", "--only-binary=:all:", "--python-version=3.13", *platforms, "--dest", folder, *wheels)
    shutil.copy(record.CHECKOUT / "bench/workloads/wheels.py", folder / "try.py")
    install = ["install", "--user", "--break-system-packages", "--no-compile", "--no-index", "--find-links=wheels"]
    print(phone.output_of("python3", "-m", "pip", *install, *(f"wheels/{wheel.name}" for wheel in wheels)))
    rows = [[f"`pip install {wheel.name}`", f"{wheel.stat().st_size / 1e6:.0f} MB"] for wheel in wheels]
    return rows + [line.split("\t") for line in phone.output_of("python3", "wheels/try.py").splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda text: Path(text).resolve(), help="a folder that all users can reach")
    parser.add_argument("--wheels", type=Path, metavar="SDK", help="made with: crosstorch build aarch64 --with python")
    arguments = parser.parse_args()
    commit = record.commit()
    phone = Phone(arguments.work)
    if arguments.wheels:
        section, rows = "wheels", wheel_rows(phone, arguments.wheels)
    else:
        tool = phone.build_tool()
        section, rows = "phone", [build_row(phone, tool, flags) for flags in BUILDS]
    table = record.table(["In the root", "Result"], rows)
    record.write_section("docs/support.md", section, f"{table}\n\nRun on an emulated cortex-a53 (QEMU), at {commit}.")


if __name__ == "__main__":
    main()
