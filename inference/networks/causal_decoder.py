"""The `streaming` decoder: each frame's codes, from its sound and from the codes before it."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ...motion.performance import RATE
from . import wav2vec2
from .blocks import AttentionBlock, ConvolutionBlock, DecoderBlock, Past
from .codebook import Codebook
from .layout import DECODER_SPAN, PRIMER_FRAMES

PERIOD = RATE
"""The period of the positions and of the temporal bias, in frames."""
_SLOPES = (1 / 4, 1 / 16, 1 / 64, 1 / 256)
"""The slope of each head's temporal bias."""


class CausalDecoder(nn.Module):
    """It carries Hearing's primer too, so that the engine is one file."""

    primer: Tensor
    positions: Tensor

    def __init__(self, sound: int, width: int, layers: int, codebook: Mapping[str, int]) -> None:
        super().__init__()
        self.codebook = Codebook(**codebook)
        self.from_sound = nn.Linear(sound, width)
        self.convolutions = nn.ModuleList(
            ConvolutionBlock(width, 2 * width, reach, causal=True) for reach in (1, 2)
        )
        self.attention = AttentionBlock(width, 2 * width, len(_SLOPES))
        self.from_codes = nn.Linear(self.codebook.size, width)
        self.layers = nn.ModuleList(
            DecoderBlock(width, 2 * width, len(_SLOPES)) for _ in range(layers)
        )
        self.codes = nn.Linear(width, self.codebook.size)
        self.register_buffer("primer", torch.zeros(1, PRIMER_FRAMES, wav2vec2.WIDTH))
        self.register_buffer("positions", _periodic_positions(width), persistent=False)

    def condense(self, sound: Tensor, bias: Tensor, past: Past | None = None) -> Tensor:
        """What Hearing gives, (batch, frames, sound), to (batch, frames, width)."""
        frames = self.from_sound(sound)
        for convolution in self.convolutions:
            frames = convolution(frames, past)
        return self.attention(frames, bias, past)

    def forward(
        self,
        previous: Tensor,
        sound: Tensor,
        first: int | Tensor,
        bias: Tensor,
        past: Past | None = None,
    ) -> Tensor:
        """The code vectors of the frames from number `first` on, not yet quantised.

        `previous` (batch, frames, codebook.size) has those of the frame before each, and `sound` is
        from `condense`.
        """
        places = (first + torch.arange(sound.shape[1], device=sound.device)) % PERIOD
        frames = self.from_codes(previous) + self.positions[places]
        for layer in self.layers:
            frames = layer(frames, sound, bias, past)
        return self.codes(frames).float()

    def step(
        self, sound: Tensor, previous: Tensor, first: Tensor, past: Past
    ) -> tuple[Tensor, Tensor]:
        """The codes and the mouth of a stream's next few frames, each from the one before."""
        frames, cached = sound.shape[1], past.frames
        bias = temporal_bias(frames, cached).to(sound)
        heard, chosen = self.condense(sound, bias, past), [previous]
        kept = past.remaining()
        for number in range(frames):
            own, own_bias = Past(kept), bias[:, :, number, None, : number + 1 - frames or None]
            vectors = self(chosen[-1], heard[:, number, None], first + number, own_bias, own)
            chosen.append(self.codebook.nearest(vectors))
            kept = own.joined
        past.joined += kept
        codes = torch.cat(chosen[1:], dim=1)
        return codes, self.codebook.decode(codes, past)


def temporal_bias(frames: int, cached: int = 0) -> Tensor:
    """(1, heads, frames, cached + frames): a penalty for each whole period back, and no future."""
    back = torch.arange(cached, cached + frames)[:, None] - torch.arange(cached + frames)
    bias = -torch.tensor(_SLOPES)[:, None, None] * (back // PERIOD)
    return bias.masked_fill((back < 0) | (back >= DECODER_SPAN), -torch.inf)[None]


def _periodic_positions(width: int) -> Tensor:
    angles = torch.arange(PERIOD)[:, None] * torch.logspace(0, -4, width // 2)
    return torch.cat([angles.sin(), angles.cos()], dim=1)
