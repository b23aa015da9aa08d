"""The `precise` decoder: the whole mouth, for all frames at once."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from ..phones.states import STATE_COUNT
from .blocks import AttentionBlock, ConvolutionBlock, Past
from .layout import MOUTH

HEADS = 8
_OUTPUT_SCALE = 0.1


class Decoder(nn.Module):
    def __init__(self, features: int, heard: int, width: int, layers: list[str]) -> None:
        super().__init__()
        self.from_features = nn.Linear(features, width)
        self.from_listener = nn.Linear(heard, width)
        self.from_states = nn.Linear(STATE_COUNT, width)
        self.layers = nn.ModuleList(_LAYERS[kind](width) for kind in layers)
        self.mouth = nn.Linear(width, len(MOUTH))

    def condense(self, features: Tensor, heard: Tensor) -> Tensor:
        """Condense the outputs of the encoder and the listener, as (batch, frames, width)."""
        return self.from_features(features) + self.from_listener(heard)

    def forward(self, sound: Tensor, posteriors: Tensor) -> Tensor:
        """`condense`'s result and (batch, frames, states) to (batch, frames, len(MOUTH))."""
        frames = sound + self.from_states(posteriors)
        for layer in self.layers:
            frames = layer(frames)
        return self.mouth(frames) * _OUTPUT_SCALE


def distance_bias(frames: Tensor) -> Tensor:
    """Position as a penalty on distance, so that the heads span from one sound to a phrase."""
    place = torch.arange(frames.shape[1], device=frames.device)
    # Made on the CPU, since Apple GPUs have no kernel for logspace.
    slopes = torch.logspace(0, -1.5, HEADS).to(frames.device)
    return (-slopes[:, None, None] * (place - place[:, None]).abs())[None].to(frames.dtype)


class _Attention(AttentionBlock):
    def __init__(self, width: int) -> None:
        super().__init__(width, 2 * width, HEADS)

    def forward(
        self, frames: Tensor, bias: Tensor | None = None, past: Past | None = None
    ) -> Tensor:
        return super().forward(frames, distance_bias(frames), past)


class _Recurrence(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.merge = nn.Linear(width, width)

    def forward(self, frames: Tensor) -> Tensor:
        return frames + self.merge(self.lstm(self.norm(frames))[0])


_LAYERS: dict[str, Callable[[int], nn.Module]] = {
    "attention": _Attention,
    "lstm": _Recurrence,
    "convolution": lambda width: ConvolutionBlock(width, 2 * width, 1),
}
