"""Models that train in the tests. Each has many kinds of layer, because a deploy takes long."""

import torch
import torch.nn.functional as F
from torch import nn


class Vision(nn.Module):
    """Convolutions, normalisation and pooling, in branches that each give four features."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 10, 3, padding=1), nn.BatchNorm2d(10), nn.ReLU6(inplace=True))
        self.branches = nn.ModuleList(
            [
                nn.Sequential(nn.Conv2d(10, 10, 3, 2, 1, groups=10), nn.GroupNorm(2, 10), nn.Conv2d(10, 4, 1)),
                nn.Sequential(nn.Conv2d(10, 4, (2, 3), (3, 2), (0, 2), (2, 1), 2), nn.Dropout2d(0.3), nn.SiLU()),
                nn.Sequential(nn.MaxPool2d(3, 2, 1), nn.ConvTranspose2d(10, 4, 3, 2, 1, 1, 2), nn.AvgPool2d(2)),
                nn.Sequential(nn.AvgPool2d(6, 2, 2), nn.Upsample(scale_factor=2, mode="bilinear"), nn.Conv2d(10, 4, 1)),
                nn.Sequential(nn.AdaptiveAvgPool2d((3, 4)), nn.Conv2d(10, 4, 3, padding=1, padding_mode="replicate")),
                nn.Sequential(nn.Flatten(2), nn.Conv1d(10, 4, 5, 3), nn.InstanceNorm1d(4), nn.MaxPool1d(2)),
                nn.Sequential(nn.Unflatten(1, (2, 5)), nn.Conv3d(2, 4, 2, (2, 1, 2)), nn.Hardswish()),
            ]
        )
        self.head = nn.Sequential(nn.BatchNorm1d(28), nn.Dropout(0.25), nn.Linear(28, 5))
        self.unused = nn.Linear(2, 2)

    def forward(self, images):
        x = self.stem(images)
        return self.head(torch.cat([each(x).view(len(x), 4, -1).mean(2) for each in self.branches], 1))


class Language(nn.Module):
    """Embeddings that are tied to the output, attention and recurrent layers."""

    def __init__(self, words=23, width=16):
        super().__init__()
        self.embedding = nn.Embedding(words, width, padding_idx=0)
        self.block = nn.TransformerEncoderLayer(width, 2, 24, dropout=0.1, activation="gelu", batch_first=True)
        self.lstm = nn.LSTM(width, width // 2, 2, batch_first=True, dropout=0.2)
        self.gru = nn.GRU(width, width // 2, batch_first=True)
        self.output = nn.Linear(width, words, bias=False)
        self.output.weight = self.embedding.weight

    def forward(self, tokens):
        x = self.block(self.embedding(tokens))
        return self.output(x + torch.cat([self.lstm(x)[0], self.gru(x)[0]], 2))


class WithLoss(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, tokens):
        return F.cross_entropy(self.model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten(), ignore_index=0)


class Small(nn.Module):
    """The stored checkpoint in tests/compatibility is of this model, so it must not change."""

    def __init__(self):
        super().__init__()
        self.body = nn.Conv2d(1, 3, 3)
        self.filter = nn.Conv2d(3, 4, 2)
        self.norm = nn.BatchNorm1d(16)
        self.head = nn.Linear(16, 3)
        with torch.no_grad():
            for number, parameter in enumerate(self.parameters()):
                parameter.copy_(
                    torch.arange(parameter.numel()).add(number).mul(7).remainder(11).sub(5).div(16).view_as(parameter)
                )

    def forward(self, x):
        return self.head(F.dropout(self.norm(self.filter(self.body(x).tanh()).flatten(1)), 0.25, self.training))
