"""The `expressive` engine's network: from noisy motion, the sound and a style, to clean motion.

It works on tokens of four frames, which is quick enough for a head and brows. For the mouth it
gives how to reshape that of `precise`, so the lips keep their timing to the frame.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...motion.styles import PRESETS
from ..engines.expressive.prosody import PROSODY
from .blocks import ConvolutionBlock, DecoderBlock
from .decoder import HEADS, distance_bias
from .layout import BROWS, FACE, MOUTH, TOKEN
from .style_encoder import STYLE_WIDTH

SPREAD = (0.05,) * len(MOUTH) + (0.1,) * len(BROWS) + (0.05,) * 3
"""The spread of each of the FACE's departures from `precise`, so that noise hides them alike."""
SOUND = len(MOUTH) + len(PROSODY)
"""What it hears of each frame: the mouth of `precise`, and the prosody."""
GESTURE = len(FACE) + 2 * len(MOUTH)
"""The width of a token's output: the FACE's offsets, then the mouth's gains and its crispness."""

_NOISE_SCALE = 1.6
"""Smooth motion shows through white noise, so the cosine schedule is shifted to more of it."""


class Denoiser(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.presets = nn.Parameter(0.05 * torch.randn(len(PRESETS), STYLE_WIDTH))
        self.from_sound = nn.Linear(TOKEN * SOUND, width)
        self.context = ConvolutionBlock(width, width, 2)
        self.from_motion = nn.Linear(len(FACE), width)
        self.from_manner = nn.Sequential(
            nn.Linear(STYLE_WIDTH + 8, width), nn.GELU(), nn.Linear(width, 3 * width)
        )
        self.convolutions = nn.ModuleList(ConvolutionBlock(width, width, 1) for _ in range(layers))
        self.blocks = nn.ModuleList(DecoderBlock(width, 2 * width, HEADS) for _ in range(layers))
        self.gesture = nn.Linear(width, GESTURE)

    def hear(self, sound: Tensor) -> Tensor:
        """(batch, frames, SOUND) to (batch, tokens, width)."""
        scale = sound.new_tensor([5.0] * len(MOUTH) + [1, 1, 1, 3])
        return self.context(self.from_sound((sound * scale).unflatten(1, (-1, TOKEN)).flatten(2)))

    def forward(self, noisy: Tensor, heard: Tensor, level: Tensor, style: Tensor) -> Tensor:
        """(batch, tokens, len(FACE)) to (batch, tokens, GESTURE).

        `level` (batch,) is the noise from 0 to 1. There is a `style` for each of the batch, or for
        each token. A `heard` or `style` of zeros stands for none.
        """
        phase = level[:, None] * torch.arange(1, 9, device=level.device) * torch.pi / 2
        style = style if style.dim() == 3 else style[:, None]
        noise = phase.cos().to(style)[:, None].expand(-1, style.shape[1], -1)
        manner = self.from_manner(torch.cat([5 * style, noise], dim=2))
        shift, gain_in, gain_out = manner.chunk(3, dim=2)
        tokens = self.from_motion(noisy) * (1 + gain_in) + shift
        heard = heard * (1 + gain_in) + shift
        bias = distance_bias(tokens)
        for convolution, block in zip(self.convolutions, self.blocks, strict=True):
            tokens = block(convolution(tokens), heard, bias)
        return self.gesture(tokens * (1 + gain_out))


def noised(clean: Tensor, noise: Tensor, level: Tensor) -> Tensor:
    signal, spread = mixture(level)
    return signal * clean + spread * noise


def mixture(level: Tensor) -> tuple[Tensor, Tensor]:
    """How much of the motion and of the noise there is at each level, as (batch, 1, 1)."""
    angle = level.reshape(-1, 1, 1) * torch.pi / 2
    signal, spread = angle.cos(), _NOISE_SCALE * angle.sin()
    size = (signal.square() + spread.square()).sqrt()
    return signal / size, spread / size


def departure(gesture: Tensor, base: Tensor) -> Tensor:
    """What (batch, tokens, GESTURE) adds to the mouth `base`, as (batch, frames, len(FACE))."""
    frames = blur(gesture[:, :, None].expand(-1, -1, TOKEN, -1).flatten(1, 2), 2)
    offset, gain, crispness = frames.split([len(FACE), len(MOUTH), len(MOUTH)], dim=2)
    reshaped = 0.3 * gain * base + 0.5 * crispness * (base - blur(base, 3))
    return offset * offset.new_tensor(SPREAD) + functional.pad(
        reshaped, (0, len(FACE) - len(MOUTH))
    )


def as_tokens(departed: Tensor) -> Tensor:
    """`departure`'s result as the (batch, tokens, len(FACE)) to which noise is added."""
    return departed.unflatten(1, (-1, TOKEN)).mean(dim=2) / departed.new_tensor(SPREAD)


def blur(frames: Tensor, reach: int) -> Tensor:
    """(batch, frames, channels), each averaged with its neighbours under a triangle."""
    for ahead in (reach // 2, reach - reach // 2):
        behind = frames[:, :1].expand(-1, reach - ahead, -1)
        padded = torch.cat([behind, frames, frames[:, -1:].expand(-1, ahead, -1)], dim=1)
        length = frames.shape[1]
        taps = (padded[:, tap : tap + length] for tap in range(1, reach + 1))
        frames = sum(taps, padded[:, :length]) / (reach + 1)
    return frames
