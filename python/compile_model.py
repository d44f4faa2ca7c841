"""Generates C++ and a weights file from torch.export models, and prepares the calls that check the result.

With REQUEST.json it writes result.json beside that file. Otherwise it compiles one model for libtorch, for CMake.
"""

import argparse
import gc
import importlib
import json
import logging
import os
import sys
import tempfile
import traceback
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

OLDEST_RELEASE = (2, 9)


def series(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:2])


def require_torch(release: str) -> None:
    if series(release) < OLDEST_RELEASE:
        raise SystemExit(f"error: the SDK has torch {release}, and a .pt2 needs 2.9 or later\n  help: use --torch 2.9")
    advice = f"  help: pip install torch=={release}, or name another Python with -DCROSSTORCH_PYTHON="
    try:
        import torch
    except ImportError as error:
        raise SystemExit(f"error: {sys.executable} cannot import torch: {error}\n{advice}") from None
    if series(torch.__version__) != series(release):
        raise SystemExit(f"error: {sys.executable} has torch {torch.__version__}, and the SDK has {release}\n{advice}")


def import_own(name: str) -> ModuleType:
    """Writes no bytecode, because an SDK's folder must stay as it was installed."""
    with mock.patch.object(sys, "dont_write_bytecode", True):
        return importlib.import_module(f"crosstorch.{name}")


def run(request: Any) -> dict[str, Any]:
    errors = import_own("errors")
    request.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=request.folder) as scratch:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = scratch
        try:
            # These are imported first so that Python may keep their bytecode, which saves seconds in the next run.
            for name in ("_inductor.compile_fx", "_inductor.codegen.cpp_wrapper_cpu", "export.pt2_archive._package"):
                importlib.import_module(f"torch.{name}")
            return {"status": "ok", **import_own("stages").compile_model(request)}
        except errors.Unsupported as error:
            return {"status": "unsupported", "message": str(error), "missing": list(error.missing)}
        except errors.BadInput as error:
            if has_details := not error.help:
                traceback.print_exc()
            return {"status": "bad_input", "message": str(error), "help": error.help, "has_details": has_details}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--release", help="the torch release that the code will be linked with")
    parser.add_argument("words", nargs="+", help="REQUEST.json; or with --model, the compiler and its flags")
    options = parser.parse_args()
    os.environ.pop("ATEN_CPU_CAPABILITY", None)
    # torch warns about its own use of deprecated functions, and logs the failures of sizes that are only being tried.
    warnings.simplefilter("ignore")
    logging.disable()
    # Importing torch and tracing make millions of objects that stay, and collecting garbage often takes seconds.
    gc.set_threshold(200_000, 50, 100)
    # torch's threads spin while they wait, which costs much on a busy machine and gains little for a few calls.
    os.environ["OMP_NUM_THREADS"] = "1"
    requests = import_own("request")
    if not options.model:
        file = Path(options.words[0])
        file.with_name("result.json").write_text(json.dumps(run(requests.Request.read(file))), encoding="utf-8")
        return
    require_torch(options.release)
    result = run(requests.Request([requests.EntryRequest("forward", options.model)], options.folder, options.words))
    for note in result.get("notes", []):
        print(f"note: {note}", file=sys.stderr)
    if result["status"] != "ok":
        print(f"error: {result['message']}\n  help: {result['help']}", file=sys.stderr)
        raise SystemExit(2)


if __name__ == "__main__":
    main()
