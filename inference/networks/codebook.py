"""The motion codebook: a vector-quantised autoencoder of the mouth, whose decoder is causal."""

import torch
from torch import Tensor, nn

from .blocks import ConvolutionBlock, Past
from .layout import MOUTH

_MOUTH_SPREAD = 0.1


class Codebook(nn.Module):
    """A frame is `codes` entries, each of `depth` numbers, side by side."""

    def __init__(self, entries: int, codes: int, depth: int, width: int) -> None:
        super().__init__()
        self.size = codes * depth
        self.entries = nn.Parameter(torch.rand(entries, depth) * 2 - 1)
        self.encoder = nn.Sequential(
            nn.Linear(len(MOUTH), width),
            ConvolutionBlock(width, width, 1),
            nn.Linear(width, self.size),
            nn.Tanh(),
        )
        self.embed = nn.Linear(self.size, width)
        self.block = ConvolutionBlock(width, width, 1, causal=True)
        self.mouth = nn.Linear(width, len(MOUTH))

    def encode(self, mouth: Tensor) -> Tensor:
        """(batch, frames, len(MOUTH)) to (batch, frames, size), not yet quantised."""
        return self.encoder(mouth / _MOUTH_SPREAD).float()

    def nearest(self, vectors: Tensor) -> Tensor:
        """(batch, frames, size), with each code replaced by the entry nearest to it."""
        codes = vectors.reshape(-1, self.entries.shape[1])
        with torch.no_grad(), torch.autocast(vectors.device.type, enabled=False):
            lengths = self.entries.square().sum(dim=1)
            chosen = torch.addmm(lengths, codes, self.entries.T, alpha=-2).argmin(dim=1)
        return self.entries.index_select(0, chosen).view_as(vectors)

    def decode(self, vectors: Tensor, past: Past | None = None) -> Tensor:
        """(batch, frames, size) to (batch, frames, len(MOUTH))."""
        return self.mouth(self.block(self.embed(vectors), past)) * _MOUTH_SPREAD
