#!/usr/bin/env python3
"""Stops gdb inside an operator of a debug SDK's libtorch, checks what it shows, and prints the dialogue."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import record

COMMANDS = [
    "tbreak at::native::addmm_impl_cpu_",
    "continue",
    "next 5",
    "print m1_sizes.Length",
    "print m1_sizes.Data[1]",
]
# The operator's source, and a local that has the shape of the input to the example's last layer.
EXPECTED = [r"LinearAlgebra\.cpp:\d+\n\d+\t +TORCH_", r"\$1 = 2\n", r"\$2 = 8\n"]


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("sdk", type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as build:
        source, toolchain = record.CHECKOUT / "examples/train", arguments.sdk / "toolchain.cmake"
        record.cpu_seconds("cmake", "-G", "Ninja", "-S", source, "-B", build, "--toolchain", toolchain)
        record.cpu_seconds("ninja", "-C", build)
        command = [arguments.tool, "run", "--sdk", arguments.sdk, "--on", "native", "--gdb", "--", Path(build, "train")]
        session = subprocess.run(
            command, input="\n".join(COMMANDS) + "\n", stdout=subprocess.PIPE, text=True, check=True
        )
    for pattern in EXPECTED:
        if not re.search(pattern, session.stdout):
            sys.exit(f"{session.stdout}\ngdb did not show {pattern}")
    answers = session.stdout.split("(gdb) ")[1:]
    answers[1] = answers[1][answers[1].index("Thread ") :]
    print("".join(f"(gdb) {asked}\n{answer}" for asked, answer in zip(COMMANDS, answers, strict=False)))


if __name__ == "__main__":
    main()
