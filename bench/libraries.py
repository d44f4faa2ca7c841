#!/usr/bin/env python3
"""Proves the newest torch for Debian 12 and 13 on x86-64 and aarch64, runs a program that uses the system's libraries
beside it in each, and records the results in docs/support.md. Nothing is recorded if any of them fails."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import record

PROJECT = record.CHECKOUT / "bench/workloads/libraries"
PACKAGES = "libboost-dev,libspdlog-dev,libfmt-dev,libprotobuf-dev,libeigen3-dev,libyaml-cpp-dev"
ROUTES = [
    # A CPU wheel has its own OpenBLAS and its own CMake files.
    ("raspberry-pi-4", "bookworm", "2.9"),
    *((target, system, "latest") for target in ("raspberry-pi-4", "x86-64-v3") for system in ("bookworm", "trixie")),
]
HEADER = ["Target", "`--os`", "torch", "OpenCV", "The SDK", "The program's checks"]


def measure(tool: Path, target: str, system: str, release: str, work: Path) -> list[str]:
    sdk, build = work / "sdk", work / "build"
    flags = ["--os", system, "--torch", release, "--with", "opencv-dnn", "--apt", PACKAGES]
    manifest = json.loads(record.output_of(tool, "build", target, *flags, "-o", sdk, "--json", folder=work))
    if manifest["status"] != "proven":
        sys.exit(f"the SDK for {target} with {system} is {manifest['status']}")
    configure: list[str | Path] = ["cmake", "-G", "Ninja", "-S", PROJECT, "-B", build]
    subprocess.run([*configure, "--toolchain", sdk / "toolchain.cmake"], check=True, stdout=sys.stderr)
    subprocess.run(["ninja", "-C", build], check=True, stdout=sys.stderr)
    lines: list[str] = []
    for program in ("torch_first", "torch_last"):
        run: list[str | Path] = [tool, "run", "--sdk", sdk, "--", build / program]
        result = subprocess.run(run, check=False, stdout=subprocess.PIPE, text=True)
        if result.returncode != 0:
            sys.exit(f"{program} failed for {target} with {system}:\n{result.stdout}")
        lines += result.stdout.splitlines()
    versions = {package["name"]: package["version"] for package in manifest["packages"]}
    passed = sum(line.startswith("pass ") for line in lines)
    proof = f"`proven` on {manifest['ran_on']}"
    return [f"`{target}`", f"`{system}`", versions["torch"], versions["opencv"], proof, f"{passed} of {len(lines)}"]


def main() -> None:
    tool = record.parser(__doc__).parse_args().tool.resolve()
    commit = record.commit()
    rows = []
    for target, system, release in ROUTES:
        with tempfile.TemporaryDirectory() as work:
            rows.append(measure(tool, target, system, release, Path(work)))
    record.write_section("docs/support.md", "libraries", f"{record.table(HEADER, rows)}\n\nRecorded at {commit}.")


if __name__ == "__main__":
    main()
