"""What kind of voice is sounding: a vocal event, speech or none, how hard, and whether it sings."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...motion.phones import EVENTS
from . import wav2vec2
from .blocks import ConvolutionBlock, Past

SPEECH, NOTHING = len(EVENTS), len(EVENTS) + 1
KINDS = NOTHING + 1
"""A frame is one of the events, speech, or no voice at all."""
_TAPS = 5


class Detector(nn.Module):
    """It hears the spectrum too, as the features were taught to ignore how a voice sounds."""

    def __init__(
        self, bands: int, channels: list[int], width: int, hidden: int, reaches: list[int]
    ) -> None:
        super().__init__()
        self.bands = bands
        self.across_bands = nn.ModuleList(
            nn.Conv2d(inputs, outputs, (1, _TAPS), (1, 2), (0, _TAPS // 2))
            for inputs, outputs in zip([4, *channels], channels, strict=False)
        )
        self.from_spectrum = nn.Linear(channels[-1] * -(-bands // 2 ** len(channels)), width)
        self.from_features = nn.Linear(wav2vec2.WIDTH, width, bias=False)
        nn.init.zeros_(self.from_features.weight)
        self.blocks = nn.ModuleList(ConvolutionBlock(width, hidden, reach) for reach in reaches)
        self.norm = nn.LayerNorm(width)
        self.judge = nn.Linear(width, KINDS + 2)

    def forward(
        self, mel: Tensor, colour: Tensor, features: Tensor, past: Past | None = None
    ) -> Tensor:
        """(batch, frames, 11): each event's chance, any voice's, the effort, and song's chance.

        `mel` and `colour` are as the front end hears them. Effort is 0 for talk, and runs from -1
        for a whisper to 1 for a shout.
        """
        scores = self.scores(mel, colour, features, past).float()
        chances = scores[..., :KINDS].softmax(dim=2)
        effort, song = scores[..., KINDS : KINDS + 1], scores[..., KINDS + 1 :]
        voice = 1 - chances[..., NOTHING:]
        return torch.cat([chances[..., :SPEECH], voice, effort.clamp(-1, 1), song.sigmoid()], dim=2)

    def scores(
        self, mel: Tensor, colour: Tensor, features: Tensor | None, past: Past | None = None
    ) -> Tensor:
        """The logit of each kind, the effort, and the logit of song."""
        middle = mel[:, 1::2]
        planes = torch.stack([mel[:, :-1:2], middle, mel[:, 2::2], middle - colour], dim=1)
        planes = planes.to(self.judge.weight.dtype)
        for convolution in self.across_bands:
            planes = functional.gelu(convolution(planes))
        frames = self.from_spectrum(planes.transpose(1, 2).flatten(2))
        if features is not None:
            frames = frames + self.from_features(features)
        for block in self.blocks:
            frames = block(frames, past)
        scores: Tensor = self.judge(self.norm(frames))
        return scores
