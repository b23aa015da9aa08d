"""The contrastive sync model: sound and lips in one space, where they meet if they agree."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...motion.performance import RATE
from ...motion.sync import MEASURES
from . import wav2vec2
from .blocks import ConvolutionBlock

_NEIGHBOURHOOD = 3 * RATE + 1
_LEAST_SPREAD = np.array([0.5, 0.4, 0.03, 0.03], np.float32)
"""The least spread of each measure. Less movement than this is not magnified."""


class SyncModel(nn.Module):
    def __init__(self, width: int, hidden: int, reaches: list[int], shared: int) -> None:
        super().__init__()

        def tower(inputs: int) -> nn.Module:
            blocks = (ConvolutionBlock(width, hidden, reach) for reach in reaches)
            ends = nn.LayerNorm(width), nn.Linear(width, shared)
            return nn.Sequential(nn.Linear(inputs, width), *blocks, *ends)

        self.sound = tower(wav2vec2.WIDTH)
        self.lips = tower(2 * len(MEASURES) + 1)

    def hear(self, features: Tensor) -> Tensor:
        """(batch, frames, 768) to (batch, frames, shared) unit vectors."""
        return functional.normalize(self.sound(features).float(), dim=2)

    def see(self, measures: Tensor) -> Tensor:
        """float32 (batch, frames, len(MEASURES)) to (batch, frames, shared) unit vectors.

        Each measure is judged against the seconds round it, so its size and its rest do not matter.
        """
        curves = measures.transpose(1, 2)
        moves = curves - _around(curves)
        spread = _around(moves.square()).sqrt() + curves.new_tensor(_LEAST_SPREAD)[:, None]
        speeds = functional.pad(curves.diff(dim=2), (1, 1))
        speeds = speeds[..., 1:] + speeds[..., :-1]
        shut = torch.exp(-2 * curves[:, :1] / spread[:, :1])
        seen = torch.cat([moves / spread, speeds / spread, shut], dim=1).transpose(1, 2)
        return functional.normalize(self.lips(seen).float(), dim=2)


def _around(curves: Tensor) -> Tensor:
    """The mean of each frame's neighbourhood, of which less is known near the ends."""
    reach = _NEIGHBOURHOOD // 2
    padded = functional.pad(torch.cat([curves, torch.ones_like(curves[:, :1])], 1), (reach, reach))
    sums = functional.avg_pool1d(padded, _NEIGHBOURHOOD, 1)
    return sums[:, :-1] / sums[:, -1:]
