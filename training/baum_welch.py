"""Training the phone HMM. Transitions have a closed form; the listener takes gradient steps."""

import logging
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from ..errors import LipwrightError
from ..inference.networks.listener import Listener
from ..inference.phones.hmm import expectations
from ..inference.phones.phone_model import MIXTURES, NO_WORD, allowed_transitions, with_mixtures
from ..inference.phones.script import Word, read_script
from ..inference.phones.states import SILENT_STATES, STATE_COUNT
from .augmentation.excerpts import NO_VOICE
from .cache import Array
from .corpus import Clip, Tape
from .features import EXCERPT_FRAMES, Bank, drop_channels
from .first_labels import loud_frames
from .loop import Losses, Run

log = logging.getLogger(__name__)

SIZE: dict[str, Any] = {"width": 224, "hidden": 448, "reaches": [1, 2, 4, 1]}
_ROUNDS = ((300, 3e-3), (400, 2e-3), (2800, 2e-3))
"""The steps and learning rate of each round's maximisation."""
_BATCH_AUGMENTED, _BATCH_CLEAN = 16, 4
_DROPOUT = 0.15
_LOUD_SILENCE = -6.0


def train_listener(
    run: Run, tape: Tape, features: Array, bank: Bank, first_states: Array
) -> Listener:
    run.random("listener")
    listener = Listener(**SIZE)
    known = first_states >= 0
    occupancy = np.eye(STATE_COUNT, dtype=np.float16)[first_states] * known[:, None]
    pairs = known[:-1] & known[1:]
    uses = np.zeros((STATE_COUNT, STATE_COUNT))
    np.add.at(uses, (first_states[:-1][pairs], first_states[1:][pairs]), 1)
    for number, (steps, rate) in enumerate(_ROUNDS):
        if number:
            expected = run.cache.arrays(
                f"{tape.name}-occupancy-{number}", lambda: expect(run, listener, tape, features)
            )
            occupancy, uses = expected["occupancy"], expected["uses"]
        set_transitions(listener, occupancy, uses)
        run.optimise(
            f"listener-{number}",
            listener,
            partial(_losses, run, listener, features, bank, occupancy),
            steps,
            rate,
            decay=0.1,
        )
    return listener


def expect(run: Run, listener: Listener, tape: Tape, features: Array) -> dict[str, Array]:
    """The expectation step: `occupancy` (frames, states), and the `uses` of each transition.

    A clip is aligned to its transcript, and `words` numbers the word of each frame within its clip.
    A clip that has none goes through the free loop.
    """
    model = listener.phone_model()
    occupancy = np.zeros((len(tape), STATE_COUNT), np.float16)
    spoken = np.full(len(tape), NO_WORD, np.int16)
    uses = np.zeros((STATE_COUNT + len(MIXTURES),) * 2)
    total = 0.0
    for number, clip in enumerate(tape.clips):
        frames = tape.frames(number)
        if not clip.is_spoken:
            continue
        if (states := tape.timed_states(number)) is not None:
            occupancy[frames] = np.eye(STATE_COUNT)[states]
            continue
        with torch.inference_mode(), run.autocast():
            _, logits = listener(run.tensor(features[frames])[None])
        emissions = model.emissions(logits[0].float().log_softmax(dim=1).cpu().numpy())
        # Left alone, the loop would learn to call long notes and foreign sounds silence.
        emissions[:, SILENT_STATES] += _LOUD_SILENCE * loud_frames(tape.sound(frames))[:, None]
        words = _words(clip)
        graph, owners = model.script(words) if words else (model.loop, None)
        columns = with_mixtures(emissions)
        likelihood, nodes, edges = expectations(graph, columns)
        if np.isfinite(likelihood):
            total += likelihood
            shares = nodes @ np.eye(columns.shape[1])[graph.columns]
            mixed = shares[:, STATE_COUNT:] * np.exp(-columns[:, STATE_COUNT:])
            occupancy[frames] = shares[:, :STATE_COUNT] + mixed @ np.exp(MIXTURES) * np.exp(
                emissions
            )
            np.add.at(uses, (graph.columns[graph.sources], graph.columns[graph.targets]), edges)
            if owners is not None:
                spoken[frames] = owners[nodes.argmax(axis=1)]
    log.info("Log-likelihood of %s: %.3f a frame", tape.name, total / len(tape))
    return {"occupancy": occupancy, "uses": _gaps_as_silence(uses), "words": spoken}


def _words(clip: Clip) -> list[Word]:
    """The clip's words. There are none if the transcript cannot be pronounced."""
    try:
        words = read_script(clip.text, clip.language) if clip.text and not clip.is_sung else []
    except LipwrightError:
        return []
    return words if any(word.pronunciations for word in words) else []


def _gaps_as_silence(uses: Array) -> Array:
    """A script's gap is one node. In the loop it is the states of silence, passed in turn."""
    gap, (first, last) = STATE_COUNT, SILENT_STATES
    states = uses[:gap, :gap].copy()
    states[:, first] += uses[:gap, gap]
    states[last] += uses[gap, :gap]
    states[first, last] += uses[:gap, gap].sum()
    states[SILENT_STATES, SILENT_STATES] += uses[gap, gap] / len(SILENT_STATES)
    return states


def set_transitions(listener: Listener, occupancy: Array, uses: Array) -> None:
    # Other languages join sounds as English never does, so every join keeps some chance.
    counts = (uses + 1 + 0.002 * uses.sum(axis=1, keepdims=True)) * allowed_transitions()
    frames = occupancy.sum(axis=0, dtype=np.float64) + 1
    listener.transitions.copy_(torch.from_numpy(counts / counts.sum(axis=1, keepdims=True)).log())
    listener.prior.copy_(torch.from_numpy(frames / frames.sum()).log())


def _losses(
    run: Run,
    listener: Listener,
    clean: Array,
    bank: Bank,
    occupancy: Array,
    random: Generator,
) -> Losses:
    features, position = bank.draw(_BATCH_AUGMENTED, EXCERPT_FRAMES, random)
    stretches = random.integers(len(clean) - EXCERPT_FRAMES, size=(_BATCH_CLEAN, 1)) + np.arange(
        EXCERPT_FRAMES
    )
    source = np.concatenate([np.rint(position).astype(np.intp), stretches])
    wanted = occupancy[source]
    wanted[source == NO_VOICE] = np.isin(np.arange(STATE_COUNT), SILENT_STATES) / len(SILENT_STATES)
    heard = run.tensor(np.concatenate([features, clean[stretches]]))
    _, logits = listener(drop_channels(heard, _DROPOUT))
    return {"states": -(run.tensor(wanted) * logits.float().log_softmax(dim=2)).sum(dim=2).mean()}
