"""Samples to features: a lean front end under what is left of wav2vec2's first layers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..rates import FRAME_SAMPLES, SAMPLE_RATE
from . import wav2vec2
from .blocks import AttentionBlock, ConvolutionBlock, Past

_FFT_SAMPLES = 400
_FLOOR = 1e-7
"""Sound more than 70 dB below a window's loudest moment is not heard."""
RAISED_SEMITONES = (0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0)
_LOUDNESS_SAY = 1.5
_SEMITONE = math.log(2) / 12
_SCALED_SEMITONES = (2.0, 4.0)
"""A voice begins to be scaled from the first, and is wholly brought down from the second."""


class FrontEnd(nn.Module):
    """Stands in for wav2vec2's convolutions and position code, at a tenth of their cost."""

    def __init__(self, bands: int, width: int, hidden: int, reaches: list[int]) -> None:
        super().__init__()
        self.bands = bands
        self.embed = nn.Linear(4 * bands, width)
        self.blocks = nn.Sequential(*(ConvolutionBlock(width, hidden, reach) for reach in reaches))
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, wav2vec2.WIDTH)

    def forward(self, samples: Tensor) -> Tensor:
        """float32 (batch, frames * FRAME_SAMPLES), at any level, to (batch, frames, 768)."""
        return self.hear(*spectra(samples, self.bands))

    def hear(self, mel: Tensor, colour: Tensor, past: Past | None = None) -> Tensor:
        """Each frame sees three of the (batch, 2 * frames + 1, bands) spectra, and their `colour`.

        That is the mean spectrum of the voice and the microphone, which wav2vec2's own first norm
        removes.
        """
        spectra = mel.unfold(1, 3, 2).flatten(2)
        heard = torch.cat([spectra, colour.expand(-1, spectra.shape[1], -1)], dim=2)
        frames = self.embed(heard.to(self.embed.weight.dtype))
        for block in self.blocks:
            frames = block(frames, past)
        return self.project(self.norm(frames))


class VoiceScaler(nn.Module):
    """Brings a voice that is smaller than any person's, as a cartoon's is, down to a person's size.

    This is vocal tract length normalisation. Other voices pass unchanged.
    """

    def __init__(self, bands: int, width: int) -> None:
        super().__init__()
        self.judge = nn.Sequential(
            nn.Linear(2 * bands, width),
            nn.GELU(),
            nn.Linear(width, width),
            nn.GELU(),
            nn.Linear(width, len(RAISED_SEMITONES)),
        )
        self.tally = nn.Linear(len(RAISED_SEMITONES), len(RAISED_SEMITONES))

    def votes(self, mel: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of RAISED_SEMITONES for the whole sound and each frame, and each one's say."""
        frames = mel[:, 1::2]
        level = frames.amax(dim=2, keepdim=True)
        say = (_LOUDNESS_SAY * level).softmax(dim=1)
        shapes = torch.cat(
            [frames - level, frames - (frames * say).sum(dim=1, keepdim=True)], dim=2
        )
        each = self.judge(4 * shapes.to(self.tally.weight.dtype))
        whole = self.tally((each * say.to(each)).sum(dim=1, keepdim=True))
        return 3 * whole.float(), each.float(), say

    def semitones(self, mel: Tensor) -> Tensor:
        """(batch, 1, 1): how far each sound was raised."""
        chances = self.votes(mel)[0].softmax(dim=2)
        return (chances * chances.new_tensor(RAISED_SEMITONES)).sum(dim=2, keepdim=True)

    def forward(self, mel: Tensor) -> Tensor:
        raised, bands = self.semitones(mel), mel.shape[2]
        least, sure = _SCALED_SEMITONES
        factor = torch.exp(raised * ((raised - least) / (sure - least)).clamp(0, 1) * _SEMITONE)
        centres = _mel_centres(bands).to(mel.device)
        wanted = torch.log(1 + (centres.exp() - 1) * factor)
        # Bands that come from above the highest one are left silent.
        silence = math.log(_FLOOR) / 4 + 2
        return (mel - silence) @ _triangles(wanted.mT, centres).mT + silence


class Encoder(nn.Module):
    def __init__(
        self, front_end: Mapping[str, Any], layers: Sequence[Mapping[str, int]], scaler: int = 0
    ) -> None:
        """`scaler` is the width of the VoiceScaler, if there is one."""
        super().__init__()
        self.size: dict[str, Any] = {"front_end": front_end, "layers": layers, "scaler": scaler}
        self.scaler = VoiceScaler(front_end["bands"], scaler) if scaler else nn.Identity()
        self.front_end = FrontEnd(**front_end)
        self.layers = nn.ModuleList(AttentionBlock(wav2vec2.WIDTH, **size) for size in layers)

    def forward(self, samples: Tensor) -> Tensor:
        """(batch, frames * FRAME_SAMPLES) to (batch, frames, 768)."""
        return self.hear(spectra(samples, self.front_end.bands)[0])

    def hear(self, mel: Tensor) -> Tensor:
        mel = self.scaler(mel)
        return self.transform(self.front_end.hear(mel, mel.mean(dim=1, keepdim=True)))

    def transform(self, frames: Tensor, past: Past | None = None) -> Tensor:
        outputs = []
        for layer in self.layers:
            frames = layer(frames, past=past)
            outputs.append(frames)
        first, *others = outputs[wav2vec2.FIRST_MIXED_LAYER - 1 :]
        return sum(others, first) / (1 + len(others))


def spectra(samples: Tensor, bands: int) -> tuple[Tensor, Tensor]:
    """The `mel` and the `colour` that the front end hears of whole frames of sound."""
    with torch.autocast(samples.device.type, enabled=False):
        mel = relative_log(mel_power(samples, bands))
    return torch.cat([mel[:, :1], mel[:, :-1]], dim=1), mel.mean(dim=1, keepdim=True)


def mel_power(samples: Tensor, bands: int) -> Tensor:
    """(batch, 2 * frames + 1, bands), 10 ms apart."""
    # The Fourier transform is a matrix product, which every back end and device can run.
    places = torch.arange(_FFT_SAMPLES, device=samples.device)[:, None]
    angles = (
        places * places[: _FFT_SAMPLES // 2 + 1].T % _FFT_SAMPLES * (2 * torch.pi / _FFT_SAMPLES)
    )
    taper = (places * (torch.pi / _FFT_SAMPLES)).sin().square()
    # As `unfold`, which ONNX Runtime would do a sample at a time. A piece is two hops and a half.
    hop, half = FRAME_SAMPLES // 2, _FFT_SAMPLES // 2
    padded = functional.pad(samples, (half, 3 * hop - half - samples.shape[1] % hop))
    hops = padded.unflatten(1, (-1, hop))
    pieces = torch.cat([hops[:, :-2], hops[:, 1:-1], hops[:, 2:, : hop // 2]], dim=2)
    real, imaginary = pieces @ (taper * angles.cos()), pieces @ (taper * angles.sin())
    return (real * real + imaginary * imaginary) @ _mel_filters(bands).to(taper)


def relative_log(power: Tensor) -> Tensor:
    """Relative to the loudest moment, and scaled to about ±2."""
    peak = power.amax(dim=(1, 2), keepdim=True)
    return torch.log(power / peak.clamp(min=1e-20) + _FLOOR) / 4 + 2


def _mel_filters(bands: int) -> Tensor:
    """(frequencies, bands) triangles from 60 Hz up, so that an offset or a rumble is not heard."""
    mel = torch.log1p(torch.arange(_FFT_SAMPLES // 2 + 1) * (SAMPLE_RATE / _FFT_SAMPLES / 700))
    return _triangles(mel[:, None], _mel_centres(bands))


def _mel_centres(bands: int) -> Tensor:
    return torch.linspace(math.log1p(60 / 700), math.log1p(7600 / 700), bands + 2)[1:-1]


def _triangles(mel: Tensor, centres: Tensor) -> Tensor:
    return (1 - (mel - centres).abs() / (centres[1] - centres[0])).clamp(min=0)
