"""Fine-tuning the `precise` decoder on one actor's captures, with no corpus."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...inference.engine import Engine
from ...inference.engines.articulation import LIP_EFFECT_MM, TO_ARKIT
from ...inference.networks import weights
from ...inference.networks.decoder import Decoder
from ...inference.networks.layout import MOUTH
from ...inference.networks.listener import Listener
from ...inference.phones.states import STATE_COUNT, states_of
from ...inference.rates import FRAME_SAMPLES
from ...motion.arkit import columns
from ...motion.lips import REFERENCE
from ...motion.performance import RATE, Floats
from ...motion.phones import BILABIALS
from .. import precise
from ..augmentation import acoustics, voices
from ..captures import Capture
from ..features import EXCERPT_FRAMES, Bank, Stretches
from ..loop import Losses, Run

_JAW, _CLOSE = columns("jawOpen", "mouthClose")
_SHUT_STATES = states_of(*BILABIALS)[::2]
_SHUT_MM = 2.0
"""On a p, b or m the decoder's lips come this near, whatever the capture shows."""
_SEAL_WEIGHT = 0.5
_RATE = 5e-4
_RECIPE = replace(precise.STUDENT, feature_dropout=0.3, listener_dropout=0.2)
_CLEAN, _ALTERED = 10, 6
"""Excerpts in a batch."""
_STEPS_PER_SECOND, _STEP_LIMITS = 1.2, (100, 3000)
_MOST_ALTERED = 1200


def fine_tune(run: Run, engine: Engine, captures: Sequence[Capture]) -> Decoder:
    """Nothing is scaled or forgiven, as it is for the corpus: the actor's habits are the point."""
    listener = weights.load(engine.weights_folder / "listener.safetensors", Listener)[0]
    decoder = weights.load(engine.weights_folder / "precise.safetensors", Decoder)[0]
    lessons = _lessons(run, engine, captures)
    listener.to(run.device.name)

    def losses(random: Generator) -> Losses:
        batch = precise.draw(run, lessons, random)
        made, posteriors = precise.attempt(decoder, listener, batch, _RECIPE)
        gap_mm = REFERENCE.rest_gap_mm + (made * run.tensor(LIP_EFFECT_MM[:, 0])).sum(dim=2)
        ajar = posteriors[..., _SHUT_STATES].sum(dim=2) * (gap_mm - _SHUT_MM).relu().square()
        lips = precise.lip_losses(made, batch.wanted, batch.seen, 0)
        return lips | {"seal": _SEAL_WEIGHT * ajar.mean()}

    seconds = lessons[0].seen.sum() / RATE
    steps = int(np.clip(seconds * _STEPS_PER_SECOND, *_STEP_LIMITS))
    run.optimise("actor", decoder, losses, steps, _RATE, decay=0)
    return decoder


def _lessons(run: Run, engine: Engine, captures: Sequence[Capture]) -> list[precise.Lesson]:
    """The captures as recorded, and in other voices and rooms, so that the model stays good on
    those.
    """

    def read(features: Floats) -> list[Floats]:
        return [np.dstack([engine.backend.network("listener")(features)[1], features])]

    heard = np.concatenate(
        [engine.encode(x.samples, read)[0][: len(x.motion.seen)] for x in captures],
        dtype=np.float16,
    )
    seen = np.concatenate([each.motion.seen for each in captures])
    clean = precise.Lesson(
        Stretches([heard[:, STATE_COUNT:]], np.flatnonzero(seen)),
        _CLEAN,
        _as_mouth(np.concatenate([each.motion.weights for each in captures])),
        seen,
        # The likeliest states stand in for a script's.
        np.eye(STATE_COUNT, dtype=np.float32)[heard[:, :STATE_COUNT].argmax(axis=1)],
    )
    altered = _altered(run, engine, np.concatenate([_whole_frames(each) for each in captures]))
    return [clean, replace(clean, source=altered, count=_ALTERED)]


def _whole_frames(capture: Capture) -> Floats:
    """(frames, FRAME_SAMPLES) at unit power."""
    sound = (capture.samples - capture.samples.mean()) / (capture.samples.std() + 1e-7)
    padding = len(capture.motion.seen) * FRAME_SAMPLES - len(sound)
    return np.pad(sound, (0, padding)).reshape(-1, FRAME_SAMPLES)


def _as_mouth(arkit: Floats) -> Floats:
    """The decoder has no mouthClose, so the jaw opens that much less."""
    made = arkit @ TO_ARKIT.T / TO_ARKIT.sum(axis=1)
    undone = REFERENCE.gap_effect_mm[_CLOSE] / REFERENCE.gap_effect_mm[_JAW]
    made[:, MOUTH.index("jawOpen")] += undone * arkit[:, _CLOSE]
    return made.clip(0)


def _altered(run: Run, engine: Engine, sound: Floats) -> Bank:
    features, positions = [], []
    for number in range(run.scaled(min(2 * len(sound) // EXCERPT_FRAMES, _MOST_ALTERED))):
        random = run.random("actor-excerpts", number)
        start = int(random.integers(len(sound) - 2 * EXCERPT_FRAMES))
        stretch = sound[start : start + 2 * EXCERPT_FRAMES].ravel()
        voiced, position = voices.resized(stretch, np.zeros(0, bool), EXCERPT_FRAMES, random)
        recorded = acoustics.record(voiced, random).astype(np.float32)
        features.append(engine.encode(recorded, lambda heard: [heard])[0][:-1].astype(np.float16))
        positions.append(start + position)
    return Bank(np.array(features), np.array(positions))
