"""request.json, which says what to compile and to check."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class EntryRequest:
    name: str
    file: Path
    inputs: list[Path] = field(default_factory=list)


@dataclass
class Quantization:
    precision: str = ""  # Empty without --quantize.
    calibration: str = ""  # A folder, or empty.
    decibels: float = 25
    margin: float = 0  # The simulation must exceed the budget by this many decibels.
    is_asked_for: bool = False  # Whether the command has any of these options.


@dataclass
class Request:
    entries: list[EntryRequest]
    # The compiled folder, and the target's C++ compiler with its flags.
    folder: Path
    compiler: list[str]
    # "small", "libtorch" or "torchscript".
    runtime: str = "libtorch"
    # The content of runtime/operators.toml. Only the small runtime needs it.
    operators: dict[str, Any] = field(default_factory=dict)
    # The Python modules that register a TorchScript model's operators.
    imports: list[str] = field(default_factory=list)
    # The folder for the calls of the check and their results. Without one, the model is not run.
    check: Path | None = None
    tolerance: float | None = None
    quantization: Quantization = field(default_factory=Quantization)
    # With --train: loss, optimizer and trainable.
    training: dict[str, Any] | None = None

    @staticmethod
    def read(file: Path) -> "Request":
        fields = json.loads(file.read_text(encoding="utf-8"))
        entries = [
            EntryRequest(each["name"], Path(each["file"]), list(map(Path, each["inputs"])))
            for each in fields["entries"]
        ]
        check = Path(fields["check"]) if fields.get("check") else None
        fields["quantization"] = Quantization(**fields.get("quantization", {}))
        return Request(**fields | {"entries": entries, "folder": Path(fields["folder"]), "check": check})
