#!/usr/bin/env python3
"""Transcribes English speech on the board. It needs NumPy, tokenizers, and the files that export_model.py describes.

PYTHONPATH=ship ./transcribe.py speech.wav
"""

import sys
import wave

import numpy
from tokenizers import Tokenizer

import model

RATE, SAMPLES, MOST_TOKENS = 16_000, 480_000, 448
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


def main(file: str) -> None:
    with wave.open(file) as sound:
        if sound.getsampwidth() != 2:
            sys.exit(f"{file} does not have 16-bit samples")
        samples = numpy.frombuffer(sound.readframes(sound.getnframes()), "<i2").reshape(-1, sound.getnchannels())
        times = numpy.arange(0, len(samples), sound.getframerate() / RATE)
        mono = numpy.interp(times, numpy.arange(len(samples)), samples.mean(1) / 32768).astype(numpy.float32)
    tokenizer = Tokenizer.from_file("tokenizer.json")
    end = tokenizer.token_to_id("<|endoftext|>")
    whisper = model.Model()
    for start in range(0, len(mono), SAMPLES):
        part = mono[start : start + SAMPLES]
        whisper.run("listen", numpy.pad(part, (0, SAMPLES - len(part))))
        tokens = [tokenizer.token_to_id(name) for name in PROMPT]
        for position in range(MOST_TOKENS):
            (scores,) = whisper.run("decode", numpy.array([tokens[position]], "i8"), numpy.array([position], "i8"))
            if position == len(tokens) - 1:
                tokens.append(int(scores[: end + 1].argmax()))
            if tokens[-1] == end:
                break
        print(tokenizer.decode(tokens).strip())


if __name__ == "__main__":
    main(sys.argv[1])
