"""Functions that the benchmarks share, for running the tool and for writing figures into the docs."""

import argparse
import os
import re
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
VECTOR_FLAGS = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description, allow_abbrev=False)
    result.add_argument("--tool", type=Path, default=CHECKOUT / "build/release/crosstorch", help="the program")
    return result


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=folder).stdout.strip()


def cpu_seconds(*command: str | Path, folder: Path | None = None) -> tuple[float, float]:
    """Runs a command, and returns its CPU time and its peak memory in MB."""
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, env={"PATH": "/usr/bin:/bin"})
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def build_example(name: str, sdk: Path, folder: Path) -> Path:
    """Builds a folder of examples/ with an SDK, and returns its program."""
    toolchain = sdk.resolve() / "toolchain.cmake"
    cpu_seconds("cmake", "-G", "Ninja", "-S", CHECKOUT / "examples" / name, "-B", folder, "--toolchain", toolchain)
    cpu_seconds("ninja", "-C", folder)
    return folder / name


def cache_of(tool: Path) -> Path:
    return Path(output_of(tool, "cache", "info").splitlines()[0])


def newest_tree(tool: Path, package: str) -> Path:
    """The build tree in which the package was last built for a target."""
    logs = (cache_of(tool) / "trees").glob(f"{package}-{'?' * 12}/build.log")
    return max(logs, key=lambda log: log.stat().st_mtime).parent


def commit() -> str:
    return output_of("git", "rev-parse", "--short", "HEAD", folder=CHECKOUT)


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    flags = Path("/proc/cpuinfo").read_text().split()
    vectors = next((name for flag, name in VECTOR_FLAGS.items() if flag in flags), "no wide vector instructions")
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine} with {vectors}"


def megabytes(folder: Path) -> int:
    return round(sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir()) / 1e6)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def write_section(page: str, name: str, text: str) -> None:
    """Replaces the text between <!-- name --> and <!-- /name --> in a page of the docs."""
    path = CHECKOUT / page
    before, start, rest = path.read_text().partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition(f"<!-- /{name} -->")
    if not start or not end:
        raise SystemExit(f"{page} has no section '{name}'")
    path.write_text(f"{before}{start}{text}\n{end}{after}")
    print(text)
