#!/usr/bin/env python3
"""Exports whisper-tiny as two entry points that share state, and saves its tokenizer, for transcribe.py.

pip install torch transformers
./export_model.py
crosstorch deploy listen.pt2 decode.pt2 raspberry-pi-4 --library -o ship
"""

from typing import Any

import torch
import torch.nn.functional as F
import transformers

NAME = "openai/whisper-tiny"
SAMPLES, WINDOW, HOP = 480_000, 400, 160


def by_head(tensor: torch.Tensor, attention: Any) -> torch.Tensor:
    return tensor.unflatten(2, (attention.num_heads, -1)).transpose(1, 2)


def attend(attention: Any, x: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: Any = None) -> Any:
    mixed = F.scaled_dot_product_attention(by_head(attention.q_proj(x), attention), keys, values, mask)
    return attention.out_proj(mixed.transpose(1, 2).flatten(2))


def caches(whisper: Any, length: int) -> torch.nn.ModuleList:
    """The keys and values of each layer of the decoder."""
    attention = whisper.model.decoder.layers[0].self_attn
    layers = torch.nn.ModuleList(torch.nn.Module() for _ in whisper.model.decoder.layers)
    for layer in layers:
        for name in ("k", "v"):
            layer.register_buffer(name, torch.zeros(1, attention.num_heads, length, attention.head_dim))
    return layers


class Listen(torch.nn.Module):  # type: ignore[misc]
    """Encodes 30 seconds of sound at 16 kHz into the state `heard`, which Decode has too."""

    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.encoder = whisper.model.encoder
        self.attentions = torch.nn.ModuleList(layer.encoder_attn for layer in whisper.model.decoder.layers)
        self.heard = caches(whisper, whisper.config.max_source_positions)
        # The short-time Fourier transform is a convolution with these cosines and sines.
        angles = torch.outer(torch.arange(WINDOW // 2 + 1), torch.arange(WINDOW)).double() * (2 * torch.pi / WINDOW)
        self.waves = torch.nn.Buffer((torch.cat([angles.cos(), angles.sin()]) * torch.hann_window(WINDOW)).float())
        filters = transformers.WhisperFeatureExtractor.from_pretrained(NAME).mel_filters
        self.filters = torch.nn.Buffer(torch.tensor(filters, dtype=torch.float32))

    def forward(self, sound: torch.Tensor) -> torch.Tensor:
        padded = F.pad(sound[None, None], (WINDOW // 2, WINDOW // 2), mode="reflect")
        real, imaginary = F.conv1d(padded, self.waves[:, None], stride=HOP)[..., :-1].chunk(2, 1)
        levels = ((real**2 + imaginary**2).transpose(1, 2) @ self.filters).clamp(min=1e-10).log10()
        features = (torch.maximum(levels, levels.max() - 8) + 4) / 4
        encoded = self.encoder(features.transpose(1, 2)).last_hidden_state
        for attention, heard in zip(self.attentions, self.heard, strict=True):
            heard.k.copy_(by_head(attention.k_proj(encoded), attention))
            heard.v.copy_(by_head(attention.v_proj(encoded), attention))
        return features


class Decode(torch.nn.Module):  # type: ignore[misc]
    """Takes a token and its position, and gives the scores of the next token."""

    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.decoder, self.head = whisper.model.decoder, whisper.proj_out
        self.length = whisper.config.max_target_positions
        self.heard, self.said = caches(whisper, whisper.config.max_source_positions), caches(whisper, self.length)

    def forward(self, token: torch.Tensor, position: torch.Tensor) -> Any:
        x = (self.decoder.embed_tokens(token) + F.embedding(position, self.decoder.embed_positions.weight))[None]
        earlier = (torch.arange(self.length) <= position)[None]
        for layer, heard, said in zip(self.decoder.layers, self.heard, self.said, strict=True):
            own, normal = layer.self_attn, layer.self_attn_layer_norm(x)
            said.k.index_copy_(2, position, by_head(own.k_proj(normal), own))
            said.v.index_copy_(2, position, by_head(own.v_proj(normal), own))
            x = x + attend(own, normal, said.k, said.v, earlier)
            x = x + attend(layer.encoder_attn, layer.encoder_attn_layer_norm(x), heard.k, heard.v)
            x = x + layer.fc2(F.gelu(layer.fc1(layer.final_layer_norm(x))))
        return self.head(self.decoder.layer_norm(x))[0, 0]


def main() -> None:
    whisper = transformers.WhisperForConditionalGeneration.from_pretrained(NAME).eval()
    torch.manual_seed(0)
    with torch.no_grad():
        torch.export.save(torch.export.export(Listen(whisper), (torch.randn(SAMPLES) / 10,)), "listen.pt2")
        example = torch.tensor([whisper.config.decoder_start_token_id]), torch.tensor([0])
        torch.export.save(torch.export.export(Decode(whisper), example), "decode.pt2")
    transformers.AutoTokenizer.from_pretrained(NAME).backend_tokenizer.save("tokenizer.json")


if __name__ == "__main__":
    main()
