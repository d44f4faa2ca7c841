#!/usr/bin/env python3
"""Runs PyTorch's own C++ tests against an SDK, and records how many passed and which were left out, and why."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

import record

MOST_NAMED = 8


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("sdk", type=Path)
    arguments = parser.parse_args()
    command = [arguments.tool, "verify", arguments.sdk, "--upstream-tests", "--json"]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not run.stdout:
        raise SystemExit(f"verify ended with status {run.returncode}; nothing is recorded")
    manifest = json.loads(run.stdout)
    outcomes = defaultdict(list)
    for check in manifest["checks"]:
        if check["name"].startswith("upstream."):
            outcomes[check["result"], check["detail"]].append(check["name"].removeprefix("upstream."))
    rows = []
    for (result, detail), names in sorted(outcomes.items(), key=lambda item: -len(item[1])):
        named = ", ".join(f"`{name}`" for name in names) if len(names) <= MOST_NAMED else ""
        rows.append([result, f"{len(names):,}", f"{named} {detail}".strip()])
    note = f"Run on {manifest['ran_on']}, at {record.commit()}."
    record.write_section(
        "docs/benchmarks.md", "upstream", f"{record.table(['Result', 'Tests', 'Cause'], rows)}\n\n{note}"
    )
    raise SystemExit(run.returncode)


if __name__ == "__main__":
    main()
