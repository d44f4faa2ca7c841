import sys
import tomllib
from pathlib import Path

import pytest
import torch

CHECKOUT = Path(__file__).parents[2]
sys.path.insert(0, str(CHECKOUT / "python"))


@pytest.fixture(scope="session")
def operator_table():
    return tomllib.loads((CHECKOUT / "runtime/operators.toml").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def operators(operator_table):
    from crosstorch.compiler.operators import Operators

    return Operators(operator_table)


@pytest.fixture(autouse=True)
def seeded_inference():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with torch.no_grad():
        yield
