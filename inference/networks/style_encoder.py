"""The style encoder: two seconds of a face's motion to the manner of it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...motion.styles import MEASURES
from .blocks import AttentionBlock, ConvolutionBlock

LEARNED = 128
STYLE_WIDTH = LEARNED + len(MEASURES)
_SPREAD = (2.0, 1.5, 0.05, 0.04, 0.04, 0.02, 0.02, 0.02)
"""The spread of each of the MEASURES.

Smaller motion is seen in proportion, and larger by its logarithm.
"""
_PATCH = 4


class StyleEncoder(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.embed = nn.Linear(4 * _PATCH * len(MEASURES), width)
        self.blocks = nn.Sequential(
            ConvolutionBlock(width, width, 1),
            *(AttentionBlock(width, 2 * width, 4) for _ in range(layers)),
        )
        self.project = nn.Linear(width, LEARNED)

    def forward(self, measures: Tensor) -> Tensor:
        """(batch, frames, len(MEASURES)) to unit vectors. The mean face is not seen."""
        motion = (measures - measures.mean(dim=1, keepdim=True)) / measures.new_tensor(_SPREAD)
        speed = 4 * motion.diff(dim=1, prepend=motion[:, :1])
        seen = torch.cat([motion, speed], dim=2).asinh()
        patches = torch.cat([seen, seen.abs()], dim=2).unflatten(1, (-1, _PATCH)).flatten(2)
        pooled = self.blocks(self.embed(patches)).mean(dim=1)
        return functional.normalize(self.project(pooled).float(), dim=1)

    def describe(self, measures: Tensor) -> Tensor:
        """(batch, STYLE_WIDTH): that vector, and how far each measure moves.

        The sizes hold for references that are unlike any speaker it knows, such as cartoons.
        """
        sizes = (measures.float().std(dim=1) / torch.tensor(_SPREAD).to(measures.device)).asinh()
        return torch.cat([self(measures), 0.4 * (sizes - 1.2)], dim=1)
