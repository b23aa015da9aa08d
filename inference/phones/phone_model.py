"""The phone HMM: its transitions, and the graphs for free speech and for a script."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...motion.performance import RATE, Floats, Times
from ...motion.phones import PHONES
from .hmm import Graph, Logs, Nodes, make_graph
from .script import Word
from .states import SILENT_STATES, STATE_COUNT, STATES_PER_PHONE, States, states_of

GAP, UNLISTED, EVENT = range(STATE_COUNT, STATE_COUNT + 3)
"""More columns of emissions: what lies between a script's words, a word that cannot be read, and
a gap that is to hold a laugh or a sigh. Each is a mixture of the states."""
MIXTURES = np.log([[0.02], [0.3], [0.2]]).repeat(STATE_COUNT, axis=1)
MIXTURES[:, SILENT_STATES] = [[0], [-8], [0]]
NO_WORD = -1
_PRIOR_POWER = 0.5
"""The listener hears far beyond one frame, so dividing by the whole prior overdoes it."""
_MIXTURE_STAYS = {GAP: np.log(0.9), UNLISTED: np.log(0.6)}
"""A word that cannot be read must not swallow its neighbours."""


@dataclass(frozen=True, eq=False)
class PhoneModel:
    transitions: Logs
    """(states, states)"""
    prior: Logs
    """(states,): how common each state is."""

    def emissions(self, log_posteriors: Floats) -> Logs:
        """(frames, states) scaled likelihoods, from the listener's opinion of each frame."""
        return log_posteriors - _PRIOR_POWER * self.prior

    @cached_property
    def loop(self) -> Graph:
        """The graph in which any phone may follow any other."""
        states = range(STATE_COUNT)
        allowed = np.argwhere(np.isfinite(self.transitions))
        return make_graph(
            states, [(a, b, self.transitions[a, b]) for a, b in allowed], states, states
        )

    def script(
        self,
        words: Sequence[Word],
        skips: Sequence[tuple[int, int, float]] = (),
        events: Collection[int] = (),
    ) -> tuple[Graph, Nodes]:
        """The words in order, with an optional gap round each; and the word of each node.

        Gap n lies before word n. `skips` lead from one gap to another, with a weight, and the gaps
        in `events` take any sound.
        """
        columns, owners, links = [GAP], [NO_WORD], []
        first, exits = [0], [0]
        for number, word in enumerate(words):
            entries, exits = exits, []
            for chain in [states_of(*phones) for phones in word.pronunciations] or [[UNLISTED] * 4]:
                head, tail = len(columns), len(columns) + len(chain) - 1
                columns += chain
                owners += [number] * len(chain)
                links += [(entry, head) for entry in entries] + [
                    (n, n + 1) for n in range(head, tail)
                ]
                first += [head] * (number == 0)
                exits.append(tail)
            links += [(node, len(columns)) for node in exits]
            exits.append(len(columns))
            columns.append(GAP)
            owners.append(NO_WORD)
        links += [(node, node) for node in range(len(columns))]
        edges = [(a, b, self._weight(columns[a], columns[b], a == b)) for a, b in links]
        gaps = [node for node, owner in enumerate(owners) if owner == NO_WORD]
        edges += [(gaps[start], gaps[end], weight) for start, end, weight in skips]
        for gap in events:
            columns[gaps[gap]] = EVENT
        return make_graph(columns, edges, first, exits), np.array(owners)

    def _weight(self, source: int, target: int, stays: bool) -> float:
        if max(source, target) < STATE_COUNT:
            return self.transitions.item(source, target)
        return _MIXTURE_STAYS[source] if stays else -np.log(len(PHONES))


def with_mixtures(emissions: Logs) -> Logs:
    """Add the columns that a script's graph needs."""
    return np.hstack([emissions, np.log(np.exp(emissions) @ np.exp(MIXTURES).T)])


def allowed_transitions() -> NDArray[np.bool_]:
    """(states, states): stay, go on to the phone's next state, or end it and begin any phone."""
    place = np.arange(STATE_COUNT) % STATES_PER_PHONE
    ends = place == STATES_PER_PHONE - 1
    return np.eye(STATE_COUNT, dtype=bool) | np.diag(~ends[:-1], 1) | np.outer(ends, place == 0)


def is_sound(states: States) -> NDArray[np.bool_]:
    return np.isin(states, SILENT_STATES, invert=True)


def seconds_at(frames: ArrayLike) -> Times:
    """When each of these frames begins: half a frame before its sample."""
    return (np.asarray(frames) - 0.5).clip(0) / RATE
