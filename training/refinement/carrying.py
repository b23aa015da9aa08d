"""Carrying the other networks over to the tuned encoder and listener."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ...inference.networks import wav2vec2
from ...inference.networks.causal_decoder import CausalDecoder
from ...inference.networks.listener import Listener
from ...inference.phones.states import STATE_COUNT
from .. import streaming
from ..cache import Array
from ..features import EXCERPT_FRAMES, Bank
from ..loop import Run
from ..precise import Lesson
from ..streaming.streamer import Streamer
from .pruning import Passages, fit_linear
from .scenes import Mix, Stage
from .tuning import Hearing

_MAPPED_PASSAGES = 600
_STREAMED_BATCHES, _STREAMS, _STREAMED_EXCERPTS = 80, 16, 20
_STREAMED_MIX = Mix(0.68, 0.12, 0.12, 0.08)
_STREAMING_STEPS, _STREAMING_RATE = 900, 6e-4


@torch.no_grad()
def maps_to_old(
    run: Run, hearing: Hearing, old: Listener, passages: Passages
) -> tuple[nn.Linear, nn.Linear]:
    """Linear maps from the new features to the old: alone, and with the listener's beside them."""
    ours, theirs = [], []
    for passage in passages.draw(run.scaled(_MAPPED_PASSAGES), run.random("maps")):
        made, wanted = hearing.encoder(passages.sound(passage)), passages.features(passage)
        ours.append(torch.cat([made, hearing.listener(made)[0]], dim=2)[0])
        theirs.append(torch.cat([wanted, old(wanted)[0]], dim=2)[0])
    inputs, outputs = torch.cat(ours).cpu(), torch.cat(theirs).cpu()

    def fitted(width: int) -> nn.Linear:
        linear = nn.Linear(width, width)
        fit_linear(linear, inputs[:, :width], outputs[:, :width])
        return linear

    return fitted(wav2vec2.WIDTH), fitted(inputs.shape[1])


@torch.no_grad()
def fold(mapping: nn.Linear, into: nn.Linear) -> None:
    """`into` then does to the new features what it did to the old."""
    into.bias.add_(into.weight @ mapping.bias)
    into.weight.copy_(into.weight @ mapping.weight)


def tune_streaming(
    run: Run, decoder: CausalDecoder, hearing: Hearing, stage: Stage, occupancy: Array
) -> None:
    """Train the decoder to make of a stream what the `precise` decoder makes of the whole scene."""
    streamer = Streamer(run, hearing.encoder, hearing.listener)

    @torch.no_grad()
    def heard_both_ways(random: Generator) -> tuple[Array, Tensor]:
        sound = stage.scenes(_STREAMS, EXCERPT_FRAMES, _STREAMED_MIX, random).sound
        features = hearing.encoder(run.tensor(sound))
        heard, logits = hearing.listener(features)
        mouth = hearing.decoder(hearing.decoder.condense(features, heard), logits.softmax(dim=2))
        return streamer.hear(sound), mouth.cpu()

    def make() -> dict[str, Array]:
        batches = range(run.scaled(_STREAMED_BATCHES))
        sound, mouth = zip(
            *(heard_both_ways(run.random("streams", n)) for n in batches), strict=True
        )
        return {"sound": np.concatenate(sound), "mouth": np.concatenate(np.concatenate(mouth))}

    streamed = run.cache.arrays("streamed-scenes", make)
    frames = len(streamed["mouth"])
    lesson = Lesson(
        Bank(streamed["sound"], np.arange(frames, dtype=float).reshape(-1, EXCERPT_FRAMES)),
        _STREAMED_EXCERPTS,
        streamed["mouth"],
        np.ones(frames, bool),
        np.zeros((frames, STATE_COUNT), np.float16),
    )
    streaming.fit_decoder(run, decoder, [lesson], _STREAMING_STEPS, _STREAMING_RATE)
    decoder.primer.copy_(streamer.primer(stage.tape, occupancy))
