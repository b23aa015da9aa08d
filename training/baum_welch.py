"""Training the phone HMM. Transitions have a closed form; the listener takes gradient steps."""

import logging
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from ..inference.networks.listener import Listener
from ..inference.phones.hmm import expectations
from ..inference.phones.phone_model import MIXTURES, allowed_transitions, with_mixtures
from ..inference.phones.script import read_script
from ..inference.phones.states import SILENT_STATES, STATE_COUNT
from .augmentation.excerpts import NO_VOICE
from .cache import Array
from .corpus import Tape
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
        _set_transitions(listener, occupancy, uses)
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

    A clip with an English transcript is aligned to it, and any other goes through the free loop.
    """
    model = listener.phone_model()
    occupancy = np.zeros((len(tape), STATE_COUNT), np.float16)
    uses = np.zeros((STATE_COUNT + len(MIXTURES),) * 2)
    total = 0.0
    for number, clip in enumerate(tape.clips):
        frames = tape.frames(number)
        with torch.inference_mode(), run.autocast():
            _, logits = listener(run.tensor(features[frames])[None])
        emissions = model.emissions(logits[0].float().log_softmax(dim=1).cpu().numpy())
        # Left alone, the loop would learn to call long notes and foreign sounds silence.
        emissions[:, SILENT_STATES] += _LOUD_SILENCE * loud_frames(tape.sound(frames))[:, None]
        words = read_script(clip.text) if clip.language == "en" else []
        graph = model.script(words)[0] if words else model.loop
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
    log.info("Log-likelihood of %s: %.3f a frame", tape.name, total / len(tape))
    return {"occupancy": occupancy, "uses": _gaps_as_silence(uses)}


def _gaps_as_silence(uses: Array) -> Array:
    """A script's gap is one node. In the loop it is the states of silence, passed in turn."""
    gap, (first, last) = STATE_COUNT, SILENT_STATES
    states = uses[:gap, :gap].copy()
    states[:, first] += uses[:gap, gap]
    states[last] += uses[gap, :gap]
    states[first, last] += uses[:gap, gap].sum()
    states[SILENT_STATES, SILENT_STATES] += uses[gap, gap] / len(SILENT_STATES)
    return states


def _set_transitions(listener: Listener, occupancy: Array, uses: Array) -> None:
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
