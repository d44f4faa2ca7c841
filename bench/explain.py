#!/usr/bin/env python3
"""Measures the speed of `crosstorch explain` on 500 MB logs of several shapes, or its accuracy on public reports.

Each large log ends in a known failure, which must be found. Exits with 1 if a log takes 10 CPU seconds or 100 MB.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path

import record

SAMPLES = Path(__file__).resolve().parent.parent / "tests/explain/logs"
REPORTS = SAMPLES.parent / "reports"
VERDICTS = ["Right", "Wrong guess", "Confidently wrong", "Silent"]
LOG_BYTES = 500 * 1000 * 1000
LAST_LINE = "\nc++: fatal error: Killed signal terminated program cc1plus\n"
MOST_SECONDS = 10
MOST_MEGABYTES = 100


def build_output(prefix: str = "") -> str:
    words = ["aten", "src", "ATen", "native", "cpu", "torch", "csrc", "jit", "c10", "util", "Error", "third_party"]
    choose = random.Random(1)
    lines = []
    for number in range(4000):
        source = "/".join(choose.choices(words, k=5)) + f"{choose.getrandbits(24):x}.cpp"
        lines += [
            f"[{number}/4000] Building CXX object caffe2/CMakeFiles/torch_cpu.dir/{source}.o",
            f"/src/pytorch/{source}:{number}:7: warning: unused variable 'error' [-Wunused-variable]",
            f"  {number} |   int error = 0;",
        ]
    return "".join(f"{prefix}{line}\n" for line in lines)


def shapes() -> dict[str, tuple[str, str]]:
    """By name: the text to repeat, and its encoding."""
    failures = "".join(log.read_text() for log in sorted(SAMPLES.rglob("*.log")) if "out-of-memory" not in log.name)
    return {
        "build output": (build_output(), "utf-8"),
        "timestamps and colours": (build_output("2025-03-04T09:12:40.1234567Z \x1b[01m\x1b[K"), "utf-8"),
        "UTF-16": (build_output(), "utf-16-le"),
        "one endless line": (build_output().replace("\n", " "), "utf-8"),
        "one letter a line": ("x\n" * 500_000, "utf-8"),
        "all other failures, repeated": (failures, "utf-8"),
        "random bytes": (random.Random(1).randbytes(4_000_000).decode("latin-1"), "latin-1"),
    }


def write_log(path: Path, text: str, encoding: str) -> None:
    block = text.encode(encoding)
    with path.open("wb") as log:
        while log.tell() < LOG_BYTES:
            log.write(block)
        log.write(LAST_LINE.encode(encoding))


def measure(tool: Path, log: Path) -> tuple[float, float, float]:
    """CPU seconds, wall seconds, and peak megabytes, which on Linux are never below this script's own."""
    start = time.monotonic()
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen([tool, "explain", log, "--json"], stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if child.returncode or all(each["id"] != "compiler-out-of-memory" for each in json.load(output)["diagnoses"]):
            sys.exit("error: the failure at the end of the log was not found")
    return usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024


def diagnose(tool: Path, log: str) -> list[str]:
    """Returns the ids of the diagnoses, best first, with a "?" after each guess."""
    result = subprocess.run([tool, "explain", "-", "--json"], input=log, stdout=subprocess.PIPE, text=True, check=False)
    return [each["id"] + ("" if each["certain"] else "?") for each in json.loads(result.stdout)["diagnoses"]]


def verdict(ids: list[str], right: list[str]) -> str:
    if not ids:
        return "Silent"
    if ids[0].removesuffix("?") in right:
        return "Right"
    return "Wrong guess" if ids[0].endswith("?") else "Confidently wrong"


def score_row(name: str, verdicts: list[str]) -> list[str]:
    counts = Counter(verdicts)
    right = f"{counts['Right']} of {len(verdicts)} ({counts['Right'] / len(verdicts):.0%})"
    return [name, right, *(str(counts[each]) for each in VERDICTS[1:])]


def record_accuracy(tool: Path) -> None:
    first, second = (tomllib.loads((REPORTS / f"sample-{number}.toml").read_text())["report"] for number in (1, 2))
    today = [verdict(diagnose(tool, each["log"]), each["right"]) for each in first + second]
    rows = [
        score_row("**Second sample, first try**", [verdict(each["first_try"], each["right"]) for each in second]),
        score_row("First sample, first try", [verdict(each["first_try"], each["right"]) for each in first]),
        score_row("Both samples today, with rules written from them", today),
    ]
    table = record.table(["Model-labelled reports", *VERDICTS], rows)
    record.write_section("docs/benchmarks.md", "explain-accuracy", table)


def record_speed(tool: Path) -> bool:
    """Returns whether every log was within the limits of time and memory."""
    within_limits = True
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        for name, (text, encoding) in shapes().items():
            write_log(log, text, encoding)
            cpu, wall, megabytes = measure(tool, log)
            rows.append([name, f"{cpu:.1f}", f"{wall:.1f}", f"{megabytes:.0f}"])
            within_limits &= cpu < MOST_SECONDS and megabytes < MOST_MEGABYTES
    table = record.table(["`explain` on 500 MB of", "CPU s", "Wall s", "Peak MB"], rows)
    record.write_section(
        "docs/benchmarks.md", "explain", f"{table}\n\nMeasured on {record.machine()}, at {record.commit()}."
    )
    return within_limits


def main() -> int:
    parser = record.parser(__doc__)
    parser.add_argument("--accuracy", action="store_true", help="score the samples of public reports")
    arguments = parser.parse_args()
    if arguments.accuracy:
        record_accuracy(arguments.tool.resolve())
        return 0
    return 0 if record_speed(arguments.tool.resolve()) else 1


if __name__ == "__main__":
    sys.exit(main())
