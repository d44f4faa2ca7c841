"""Finds and starts the program `crosstorch`."""

import importlib.metadata
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# The wheel depends on these packages for the programs of the same names.
TOOL_PACKAGES = ("cmake", "ninja", "patchelf", "pip")
# These options are given once for each item of a list. All others take a list as one word with commas.
REPEATED_OPTIONS = ("input", "from", "source", "D")


class Error(Exception):
    """A failed deploy.

    Attributes:
        message: What went wrong.
        help: What to do about it, or an empty text.
        status: The command's exit status: 1 if a step or the check failed, 2 for bad input, and 3 if nothing can run
            the target's programs.
        log: The file with the output of the step that failed, or None.
    """

    def __init__(self, message: str, help: str = "", status: int = 2, log: str | None = None) -> None:
        super().__init__(message, help, status, log)
        self.message, self.help, self.status, self.log = message, help, status, log

    def __str__(self) -> str:
        details = [f"\n  {name}: {text}" for name, text in (("log", self.log), ("help", self.help)) if text]
        return self.message + "".join(details)


def find_program() -> str:
    """The wheel's own program. Without the wheel, as from the .deb, it is the one on PATH."""
    own = Path(__file__).parent / "prefix/bin/crosstorch"
    if program := str(own) if own.exists() else shutil.which("crosstorch"):
        return program
    raise Error("the program crosstorch is not on PATH", "install the wheel or the .deb, or add its folder to PATH", 1)


def tool_folders() -> list[str]:
    """Where pip has put the tools, which is not on PATH unless the environment is active."""
    packages = [each for name in TOOL_PACKAGES for each in importlib.metadata.distributions(name=name)]
    files = [file for package in packages for file in package.files or [] if file.name in TOOL_PACKAGES]
    programs = [os.path.abspath(file.locate()) for file in files if file.parent.name == "bin"]
    return list(dict.fromkeys(map(os.path.dirname, programs)))


def environment() -> dict[str, str]:
    """The tools from PyPI come last, so the machine's own are preferred."""
    return {**os.environ, "PATH": os.pathsep.join([os.environ.get("PATH", os.defpath), *tool_folders()])}


def flags_of(options: Mapping[str, object]) -> list[str]:
    """A value shares a word with its flag, so that one which starts with a dash stays a value."""
    words = []
    for key, value in options.items():
        name = key.rstrip("_").replace("_", "-")
        items = [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)]
        if value is True:
            words.append(f"--{name}")
        elif value is not False and value is not None and any(items):
            start = f"-{name}" if len(name) == 1 else f"--{name}="
            words += [start + item for item in (items if name in REPEATED_OPTIONS else [",".join(items)])]
    return words


def show(line: str) -> None:
    """A notebook shows standard error as a warning, so there the progress goes to standard output."""
    print(line, file=sys.stdout if "ipykernel" in sys.modules else sys.stderr, flush=True)


def relay_progress(child: "subprocess.Popen[str]") -> None:
    """The error's own lines are left out, because the exception has them."""
    assert child.stderr
    for line in child.stderr:
        if not line.startswith(("error: ", "  help: ", "  log: ")):
            show(line.rstrip("\n"))


def run(arguments: list[str]) -> dict[str, Any]:
    """Runs a command with this interpreter as its Python, and returns what it prints for --json."""
    variables = environment() | {"CROSSTORCH_PYTHON": sys.executable}
    with tempfile.TemporaryFile() as output:
        words = [find_program(), *arguments, "--json"]
        with subprocess.Popen(words, stdout=output, stderr=subprocess.PIPE, env=variables, errors="replace") as child:
            try:
                relay_progress(child)
            except BaseException:
                # A notebook interrupts only its kernel. The program removes its unfinished files on this signal.
                child.send_signal(signal.SIGINT)
                child.communicate()
                raise
        output.seek(0)
        result: dict[str, Any] = json.loads(output.read() or "{}")
    if child.returncode == 0:
        return result
    error = result.get("error", {"message": f"crosstorch ended with status {child.returncode}"})
    raise Error(error["message"], error.get("help", ""), child.returncode, error.get("log"))
