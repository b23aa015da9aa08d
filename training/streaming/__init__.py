"""Training the `streaming` engine: first the motion codebook, then the decoder that drives it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ...inference.engines.streaming.live_encoder import sound_width
from ...inference.networks import wav2vec2
from ...inference.networks.causal_decoder import PERIOD, CausalDecoder, temporal_bias
from ...inference.networks.codebook import Codebook
from .. import baum_welch
from ..augmentation.excerpts import Studio
from ..cache import Array
from ..corpus import Tape
from ..features import Stretches, drop_channels
from ..loop import Losses, Run
from ..precise import Lesson, draw, lip_losses
from .streamer import Streamer

SIZE: dict[str, Any] = {
    "sound": sound_width(wav2vec2.WIDTH, baum_welch.SIZE["width"]),
    "width": 160,
    "layers": 2,
    "codebook": {"entries": 256, "codes": 16, "depth": 2, "width": 96},
}
_CODEBOOK_STEPS, _DECODER_STEPS = 1200, 1500
_CODEBOOK_BATCH = (24, 50)
_COMMITMENT = 0.25
_CODES_WEIGHT = 0.3
_DROPOUT = 0.2
_DRAFTS = 2


class _Share(NamedTuple):
    streams: int
    """How many are heard."""
    excerpts: int
    """How many of them go into each batch."""


_ALTERED, _CLEAN = _Share(960, 11), _Share(576, 10)
_FOOTAGE = (_Share(96, 2), _Share(48, 1))


def train_streaming(
    streamer: Streamer,
    studio: Studio,
    known: tuple[Array, Array, Array],
    video: Tape,
    footage: Sequence[Lesson],
) -> CausalDecoder:
    """`known` is a Lesson's mouth, seen and occupancy for the studio's tape, from the teachers."""
    decoder = train_decoder(streamer.run, _lessons(streamer, studio, known, video, footage))
    decoder.primer.copy_(streamer.primer(studio.tape, known[2]))
    return decoder


def _lessons(
    streamer: Streamer,
    studio: Studio,
    known: tuple[Array, Array, Array],
    video: Tape,
    footage: Sequence[Lesson],
) -> list[Lesson]:
    altered = streamer.altered("excerpts", studio, _ALTERED.streams)
    clean = streamer.as_recorded("speech", studio.tape, np.arange(len(studio.tape)), _CLEAN.streams)
    lessons = [Lesson(altered, _ALTERED.excerpts, *known), Lesson(clean, _CLEAN.excerpts, *known)]
    for number, (lesson, share) in enumerate(zip(footage, _FOOTAGE, strict=False)):
        centres = cast(Stretches, lesson.source).centres
        bank = streamer.as_recorded(f"video-{number}", video, centres, share.streams)
        lessons.append(replace(lesson, source=bank, count=share.excerpts))
    return lessons


def train_codebook(run: Run, codebook: Codebook, mouths: Array) -> None:
    """`mouths` is (frames, len(MOUTH))."""
    count, frames = _CODEBOOK_BATCH

    def losses(random: Generator) -> Losses:
        starts = random.integers(len(mouths) - frames, size=(count, 1))
        # Larger and smaller mouths too, down to a still one, so that no pose is out of its reach.
        wanted = run.tensor(
            mouths[starts + np.arange(frames)] * random.uniform(-0.1, 1.6, (count, 1, 1)).clip(0)
        )
        vectors = codebook.encode(wanted)
        entries = codebook.nearest(vectors)
        mouth = codebook.decode(_straight_through(vectors, entries))
        return lip_losses(mouth, wanted, torch.ones_like(wanted[..., :1]), 0) | {
            "entries": functional.mse_loss(entries, vectors.detach()),
            "commitment": _COMMITMENT * functional.mse_loss(vectors, entries.detach()),
        }

    run.optimise("codebook", codebook, losses, _CODEBOOK_STEPS, rate=3e-3)


def train_decoder(run: Run, lessons: Sequence[Lesson]) -> CausalDecoder:
    """The codebook learns from the first lesson's mouths."""
    run.random("streaming")
    decoder = CausalDecoder(**SIZE)
    train_codebook(run, decoder.codebook, lessons[0].mouth)
    fit_decoder(run, decoder, lessons, _DECODER_STEPS, rate=2e-3)
    return decoder


def fit_decoder(
    run: Run, decoder: CausalDecoder, lessons: Sequence[Lesson], steps: int, rate: float
) -> None:
    codebook = decoder.codebook.requires_grad_(False)

    def losses(random: Generator) -> Losses:
        heard, wanted, seen, _, forgiven = draw(run, lessons, random)
        first, bias = int(random.integers(PERIOD)), temporal_bias(heard.shape[1]).to(heard)
        sound = decoder.condense(drop_channels(heard, _DROPOUT), bias)
        true_codes = codebook.encode(wanted)
        # Shown the true frame before, it would copy that and hardly listen. So it follows its own
        # drafts, as it will in use. Each costs one pass, where a true run costs one a frame.
        vectors = torch.zeros_like(true_codes)
        for is_last in [False] * _DRAFTS + [True]:
            with torch.set_grad_enabled(is_last):
                vectors = decoder(functional.pad(vectors, (0, 0, 1, -1)), sound, first, bias)
        mouth = codebook.decode(_straight_through(vectors, codebook.nearest(vectors)))
        return lip_losses(mouth, wanted, seen, forgiven) | {
            "codes": _CODES_WEIGHT * ((vectors - true_codes) * seen).square().mean()
        }

    run.optimise("streaming", decoder, losses, steps, rate, decay=0.1)


def _straight_through(vectors: Tensor, entries: Tensor) -> Tensor:
    """The entries' values, with the vectors' gradients."""
    return vectors + (entries - vectors).detach()
