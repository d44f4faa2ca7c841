"""Saves a small model with each form of layer that the compiler rewrites, and forms that it must leave alone.

usage: slim_model.py MODEL.pt2
"""

import sys

import torch
import torch.nn.functional as F
from torch import nn


class Layers(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1, bias=False), nn.BatchNorm2d(8), nn.ReLU6(inplace=True))
        self.depthwise = nn.Sequential(nn.Conv2d(8, 8, (2, 3), padding="same", groups=8), nn.Hardswish())
        self.norm = nn.BatchNorm2d(8, affine=False)
        self.shared = nn.Conv2d(8, 8, 1)
        self.up = nn.Sequential(nn.ConvTranspose2d(8, 4, 3, 2, 1, 1, groups=2), nn.BatchNorm2d(4), nn.Sigmoid())
        self.temporal = nn.Sequential(nn.Conv1d(8, 16, 3, 2, 2, dilation=2), nn.BatchNorm1d(16), nn.GELU("tanh"))
        self.scaled = nn.utils.parametrizations.weight_norm(nn.Linear(16, 16))
        self.attention = nn.MultiheadAttention(16, 2, batch_first=True)
        self.matrix = nn.Parameter(torch.randn(16, 16) / 4)
        self.head = nn.Sequential(nn.Linear(8 * 4 * 4, 5), nn.Tanh())
        for norm in self.modules():
            if isinstance(norm, nn.BatchNorm1d | nn.BatchNorm2d):
                for tensor in (norm.running_mean, norm.running_var, *norm.parameters()):
                    tensor.data.uniform_(0.5, 1.5)

    def forward(self, image, kernel):
        x = self.depthwise(self.stem(image))
        # This convolution has two users, so neither the batch norm nor the activation may be fused into it.
        y = self.shared(x)
        x += self.norm(y) + self.shared(y.relu()).tanh()
        x = F.conv2d(x, kernel, padding=1) + F.conv2d(x, torch.ones(8, 8, 1, 1)) / 8
        tokens = F.gelu(self.scaled(self.temporal(x.flatten(2)).transpose(1, 2)))
        tokens = tokens + self.attention(tokens, tokens, tokens, need_weights=False)[0]
        heads = (tokens @ (self.matrix + self.matrix @ self.matrix)).unflatten(2, (4, 4)).transpose(1, 2)
        causal = F.scaled_dot_product_attention(heads, heads[:, :2], heads[:, 2:], is_causal=True, enable_gqa=True)
        mask = torch.arange(heads.size(2)) % 3 != 0
        masked = F.scaled_dot_product_attention(heads, heads, heads, mask[None], scale=0.3)
        return self.up(x), self.head(x.view(x.size(0), -1)), causal + masked, tokens @ tokens.transpose(1, 2)


if __name__ == "__main__":
    torch.manual_seed(1)
    inputs = torch.randn(2, 3, 8, 8), torch.randn(8, 8, 3, 3) / 8
    program = torch.export.export(Layers().eval(), inputs, dynamic_shapes=({0: torch.export.Dim.DYNAMIC}, None))
    torch.export.save(program, sys.argv[1])
