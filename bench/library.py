#!/usr/bin/env python3
"""Runs the three examples of `deploy --library` from export to result, and records their figures in docs/benchmarks.md.

It needs an x86-64-v3 machine with flite and libjpeg-dev, and a python3 on PATH with torch, timm, transformers and
scikit-learn, whose sample photographs it classifies. A part's results are kept in FOLDER, and are not made again.
"""

import json
import os
import re
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import record
from instructions import WORKLOADS

EXAMPLES = record.CHECKOUT / "examples"
PC = ["x86-64-v3", "--on", "native"]
SPOKEN = "The weather is very nice today, so we will go for a walk."
PROMPT = "The three largest cities of Europe are"
PHOTOS = "import sklearn.datasets as d; print(d.__path__[0] + '/images')"
GENERATE = """
import sys, torch, transformers
name = "HuggingFaceTB/SmolLM2-135M-Instruct"
tokenizer = transformers.AutoTokenizer.from_pretrained(name)
model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
tokens = model.generate(**tokenizer(sys.argv[1], return_tensors="pt"), max_new_tokens=24, do_sample=False)
print(tokenizer.decode(tokens[0], skip_special_tokens=True))
"""


def measured(folder: Path, *command: str | Path, **variables: str) -> tuple[str, resource.struct_rusage]:
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, env=os.environ | variables)
    output = child.stdout.read() if child.stdout else ""
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"{command[0]} failed in {folder}")
    return output.strip(), usage


def deploy(tool: Path, folder: Path, *words: str, **variables: str) -> Any:
    output, usage = measured(folder, tool, "deploy", *words, "-o", "ship", "--json", **variables)
    return json.loads(output) | {"seconds": usage.ru_utime + usage.ru_stime}


def example_row(tool: Path, folder: Path, words: list[str], commands: list[list[str | Path]]) -> list[str]:
    """The last command gives the result."""
    measured(folder, "python3", EXAMPLES / folder.name / "export_model.py")
    report = deploy(tool, folder, *words, *PC, "--library")
    output, usage = [measured(folder, *command, PYTHONPATH="ship") for command in commands][-1]
    library = next((folder / "ship").glob("lib*.so")).stat().st_size
    weights, peak = report["weight_bytes"], usage.ru_maxrss * 1024
    sizes = [f"{library / 1e6:.1f}", f"{weights / 1e6:.0f}", f"{peak / 1e6:.0f} ({peak / weights:.2f} times)"]
    return [f"[{folder.name}](../examples/{folder.name})", *sizes, output.replace("\n", "; ")]


def photos(tool: Path, folder: Path) -> list[str]:
    names = [
        shutil.copy(each, folder) for each in sorted(Path(record.output_of("python3", "-c", PHOTOS)).glob("*.jpg"))
    ]
    build: list[str | Path] = ["cc", EXAMPLES / "photos/photos.c", "-Iship/include", "ship/libclassifier.a"]
    run: list[str | Path] = ["./photos", "ship/classifier.weights", "classes.txt", *(Path(each).name for each in names)]
    commands = [[*build, "-ljpeg", "-lm", "-pthread", "-o", "photos"], run]
    return example_row(tool, folder, ["--name", "classifier", "classifier.pt2"], commands)


def transcribe(tool: Path, folder: Path) -> list[str]:
    speak: list[str | Path] = ["flite", "-voice", "slt", "-o", "speech.wav", "-t", SPOKEN]
    commands: list[list[str | Path]] = [speak, ["python3", EXAMPLES / "transcribe/transcribe.py", "speech.wav"]]
    row = example_row(tool, folder, ["listen.pt2", "decode.pt2"], commands)
    if re.findall(r"\w+", row[-1].lower()) != re.findall(r"\w+", SPOKEN.lower()):
        raise SystemExit(f"the transcript is: {row[-1]}")
    return row


def generate(tool: Path, folder: Path) -> list[str]:
    row = example_row(tool, folder, ["step.pt2"], [["python3", EXAMPLES / "generate/generate.py", PROMPT]])
    if row[-1] != (expected := record.output_of("python3", "-c", GENERATE, PROMPT).replace("\n", "; ")):
        raise SystemExit(f"the library gives: {row[-1]}\ntransformers gives: {expected}")
    return row


def cache_with_only_downloads(tool: Path, folder: Path) -> dict[str, str]:
    folder.mkdir()
    for part in ("CACHEDIR.TAG", "downloads", "resolved", "apt"):
        (folder / part).symlink_to(record.cache_of(tool) / part)
    return {"CROSSTORCH_CACHE": str(folder)}


def resnet(tool: Path, folder: Path) -> list[str]:
    """The warm deploy follows one of another model, so it compiles all of ResNet-18's code."""
    record.output_of("python3", WORKLOADS / "deploy_models.py", folder, "resnet18", "mobilenetv2")
    model, other = (next(folder.glob(f"{name}-*.pt2")).name for name in ("resnet18", "mobilenetv2"))
    figures = []
    for target in (PC, ["raspberry-pi-4"]):
        deploy(tool, folder, other, *target, "--library", "--no-verify")
        with tempfile.TemporaryDirectory() as scratch:
            cache = cache_with_only_downloads(tool, Path(scratch) / "cache")
            first = deploy(tool, folder, model, *target, "--library", **cache)
            deploy(tool, folder, other, *target, "--library", "--no-verify", **cache)
            later = deploy(tool, folder, model, *target, "--library", **cache)
        figures.append(f"{first['seconds']:.0f} and {later['seconds']:.0f} for `{target[0]}` on {later['ran_on']}")
    library = folder / "ship/libmodel.so"
    dynamic = record.output_of("readelf", "--dynamic", "--version-info", library)
    needed = ", ".join(re.findall(r"Shared library: \[(.*)\]", dynamic))
    glibc = max(map(int, re.findall(r"GLIBC_2\.(\d+)", dynamic)))
    return [
        f"For ResNet-18 on `raspberry-pi-4`, `libmodel.so` is {library.stat().st_size / 1e6:.2f} MB. It needs {needed},"
        f" and no symbol newer than glibc 2.{glibc}. The CPU seconds of its first deploy, with only downloads in the "
        f"cache, and of a later one are {', and '.join(figures)}. Both include the check."
    ]


def main() -> None:
    parser = record.parser(__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    results = []
    for part in (photos, transcribe, generate, resnet):
        folder = arguments.folder / part.__name__
        folder.mkdir(parents=True, exist_ok=True)
        if not (file := folder / "result.json").exists():
            file.write_text(json.dumps(part(arguments.tool.resolve(), folder)))
        results.append(json.loads(file.read_text()))
    table = record.table(["Example", "Library, MB", "Weights, MB", "Peak memory, MB", "It printed"], results[:-1])
    note = f"Measured by `bench/library.py` on {record.machine()}, at {record.commit()}."
    record.write_section("docs/benchmarks.md", "library", f"{table}\n\n{results[-1][0]}\n\n{note}")


if __name__ == "__main__":
    main()
