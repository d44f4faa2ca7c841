#!/usr/bin/env python3
"""Continues a text on the board. It needs NumPy, tokenizers, and the files that export_model.py describes.

PYTHONPATH=ship ./generate.py "The capital of France is"
"""

import sys

import numpy
from tokenizers import Tokenizer

import model

NEW_TOKENS = 24


def main(prompt: str) -> None:
    tokenizer = Tokenizer.from_file("tokenizer.json")
    step = model.Model()
    tokens = tokenizer.encode(prompt).ids
    for position in range(len(tokens) + NEW_TOKENS - 1):
        (scores,) = step(numpy.array([[tokens[position]]], numpy.int64), numpy.array([position], numpy.int64))
        if position == len(tokens) - 1:
            tokens.append(int(scores.argmax()))
            if tokens[-1] == tokenizer.token_to_id("<|im_end|>"):
                break
    print(tokenizer.decode(tokens))


if __name__ == "__main__":
    main(sys.argv[1])
