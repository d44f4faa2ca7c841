#!/usr/bin/env python3
"""Runs ./quickstart of the current commit in a fresh Debian root, and records the result in docs/support.md.

Example: sudo -E bench/hosts.py trixie /var/tmp/trixie

It needs root, debootstrap and CROSSTORCH_MIRRORS. The folder must not exist, and is left for you to remove.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import record

PAGE = "docs/support.md"
HEADER = ["Build machine", "clang", "CMake", "QEMU", "The SDK of `./quickstart`", "CPU s", "Commit"]
# The mounts end with the command, because they are in a namespace of its own.
ENTER = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"'


def make_root(suite: str, root: Path, mirror: str) -> None:
    # debootstrap has a script only for the suites that existed when it was released. All of them are the same.
    command = ["debootstrap", "--variant=minbase", suite, str(root), mirror, "/usr/share/debootstrap/scripts/sid"]
    subprocess.run(command, check=True, stdout=sys.stderr)
    shutil.copy("/etc/hosts", root / "etc/hosts")
    proxies = record.output_of("apt-config", "dump", "Acquire::http::Proxy")
    (root / "etc/apt/apt.conf.d/proxy").write_text(proxies + "\n")
    (root / "crosstorch").mkdir()
    files = subprocess.run(["git", "archive", "HEAD"], cwd=record.CHECKOUT, check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-x", "-C", root / "crosstorch"], input=files, check=True)


def run_inside(root: Path, script: str) -> str:
    passed = {
        name: value for name, value in os.environ.items() if re.fullmatch(r"(?i).*_proxy|CROSSTORCH_MIRRORS", name)
    }
    environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", **passed}
    command = ["unshare", "--mount", "sh", "-c", ENTER, str(root), "sh", "-ec", script]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def version_of(root: Path, program: str) -> str:
    found = re.search(r"version (\d+\.\d+)", run_inside(root, f"{program} --version"))
    return found[1] if found else "unknown"


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def recorded_rows() -> dict[str, list[str]]:
    section = (record.CHECKOUT / PAGE).read_text().partition("<!-- hosts -->\n")[2].partition("<!-- /hosts -->")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines()[2:]]
    return {row[0]: row for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("suite", help="a Debian suite, such as trixie or forky")
    parser.add_argument("folder", type=Path, help="where to make the root")
    arguments = parser.parse_args()
    mirrors = os.environ.get("CROSSTORCH_MIRRORS", "").split()
    root = arguments.folder.resolve()
    if not mirrors or os.geteuid() != 0 or root.exists():
        sys.exit("run this as root, with CROSSTORCH_MIRRORS set, and name a folder that does not exist")
    commit = record.commit()
    make_root(arguments.suite, root, mirrors[0])
    before = children_cpu_seconds()
    manifest = json.loads(run_inside(root, "cd /crosstorch; ./quickstart --json"))
    seconds = children_cpu_seconds() - before
    if manifest["status"] != "proven":
        sys.exit(f"the SDK is {manifest['status']}; nothing is recorded")
    row = [
        run_inside(root, '. /etc/os-release; echo "$PRETTY_NAME"'),
        version_of(root, "clang-$(/crosstorch/scripts/llvm-release)"),
        version_of(root, "cmake"),
        version_of(root, "qemu-aarch64"),
        f"`proven` on {manifest['ran_on']}",
        str(round(seconds)),
        commit,
    ]
    rows = recorded_rows() | {row[0]: row}
    record.write_section(PAGE, "hosts", record.table(HEADER, [rows[name] for name in sorted(rows)]))


if __name__ == "__main__":
    main()
