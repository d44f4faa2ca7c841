#!/usr/bin/env python3
"""Exports SmolLM2-135M with a cache of keys and values, and saves its tokenizer, for generate.py.

pip install torch transformers
./export_model.py
crosstorch deploy step.pt2 raspberry-pi-4 --library -o ship

For a quarter of the size, add: --quantize int8 --calibrate examples
"""

from pathlib import Path

import numpy
import torch
import transformers
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
MOST_TOKENS = 256
TEXT = (
    "The village had one bakery, and it opened at six. By seven the queue reached the bridge, where children counted "
    "the boats while their parents argued about the weather."
)


def main() -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32).eval()
    model.generation_config.update(use_cache=True, cache_implementation="static")
    step = TorchExportableModuleWithStaticCache(model, batch_size=1, max_cache_len=MOST_TOKENS)
    # One call takes one token and its position, and gives the scores of the next token.
    example = {"input_ids": torch.tensor([[1]]), "cache_position": torch.tensor([0])}
    with torch.no_grad():
        torch.export.save(torch.export.export(step, (), example), "step.pt2")
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    tokenizer.backend_tokenizer.save("tokenizer.json")
    # The model has state, so the examples for --calibrate are calls in a row.
    Path("examples").mkdir(exist_ok=True)
    for position, token in enumerate(tokenizer.encode(TEXT)):
        numpy.savez(
            f"examples/{position}.npz", numpy.array([[token]], numpy.int64), numpy.array([position], numpy.int64)
        )


if __name__ == "__main__":
    main()
