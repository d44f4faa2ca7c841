"""Compares a bundle's results with Python's, as REQUEST.json says, and writes result.json beside that file."""

import json
import sys
import warnings
from pathlib import Path
from typing import Any


def check(file: Path) -> dict[str, Any]:
    from crosstorch.request import Request
    from crosstorch.verify.compare import Array, Comparison
    from crosstorch.verify.compare_quantized import QuantizedComparison

    request = Request.read(file)
    folder = request.check
    assert folder

    def rerun() -> list[dict[str, Array]]:
        # Importing torch takes seconds, and most checks do without it.
        from crosstorch.stages import open_reference
        from crosstorch.verify.rounding import run_with_other_rounding

        return run_with_other_rounding(open_reference(request), folder / "calls")

    if (settings := folder / "quantized.json").exists():
        comparison: Comparison = QuantizedComparison(folder, request.tolerance, **json.loads(settings.read_bytes()))
    else:
        comparison = Comparison(folder, request.tolerance, rerun)
    result = {
        "status": "ok",
        "mismatches": comparison.mismatches,
        "outputs": comparison.outputs,
        "largest_difference": comparison.largest_difference,
        "shortfall": comparison.shortfall,
    }
    if request.training:
        from crosstorch.training.check import check_training

        check_training(request, result)
    return result


if __name__ == "__main__":
    # The data folder must stay as it was installed.
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")
    request_file = Path(sys.argv[1])
    request_file.with_name("result.json").write_text(json.dumps(check(request_file)), encoding="utf-8")
