"""The failures that a stage reports in result.json."""


class BadInput(Exception):
    """The model, an input or a setting is at fault."""

    def __init__(self, message: str, help: str = "") -> None:
        super().__init__(message)
        self.help = help


class Unsupported(Exception):
    """The model calls operators that the runtime lacks."""

    def __init__(self, missing: dict[str, str]) -> None:
        """`missing` maps each operator to the line of the model that calls it, or to an empty text."""
        super().__init__(", ".join(f"{name} ({line})" if line else name for name, line in missing.items()))
        self.missing = missing


def reason_of(error: BaseException) -> str:
    """The first line of the innermost cause, without the context that torch.fx appends."""
    while error.__cause__:
        error = error.__cause__
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:400]


def last_line(error: BaseException) -> str:
    """TorchScript puts the reason after a listing of the model's code."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1][:400]
