"""The forward, backward and Viterbi algorithms on a sparse graph, in natural logarithms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Logs = NDArray[np.float64]
Nodes = NDArray[np.intp]
Window = Callable[[int, int], slice]
"""Given a frame and the best node so far, it returns the nodes to look at for the next
BLOCK_FRAMES.
"""

BLOCK_FRAMES = 50


@dataclass(frozen=True, eq=False)
class Graph:
    columns: Nodes
    """(nodes,): which column of the emissions each node emits."""
    sources: Nodes
    targets: Nodes
    weights: Logs
    """(edges,), like `sources` and `targets`."""
    first: Logs
    last: Logs
    """(nodes,): the weight of starting, and of ending, in each node."""

    @cached_property
    def by_target(self) -> tuple[Nodes, Logs]:
        """(nodes, most ways in): the source and weight of each edge into each node."""
        order = np.argsort(self.targets, kind="stable")
        targets = self.targets[order]
        places = np.arange(len(order)) - np.searchsorted(targets, targets)
        sources = np.zeros((len(self.columns), places.max() + 1), np.intp)
        weights = np.full(sources.shape, -np.inf)
        sources[targets, places] = self.sources[order]
        weights[targets, places] = self.weights[order]
        return sources, weights


def make_graph(
    columns: Sequence[int],
    edges: Sequence[tuple[int, int, float]],
    first: Sequence[int],
    last: Sequence[int],
) -> Graph:
    sources, targets, weights = map(np.array, zip(*edges, strict=True))
    ends = np.full((2, len(columns)), -np.inf)
    ends[0, list(first)] = ends[1, list(last)] = 0
    return Graph(np.array(columns), sources, targets, weights, *ends)


def forward(graph: Graph, emissions: Logs) -> Logs:
    """(frames, nodes): the likelihood of everything up to and including a frame, ending there."""
    emitted = emissions[:, graph.columns]
    return _sweep(graph.first, graph.sources, graph.targets, graph.weights, emitted) + emitted


def backward(graph: Graph, emissions: Logs) -> Logs:
    """(frames, nodes): the likelihood of everything after a frame, starting there."""
    emitted = emissions[::-1, graph.columns]
    return _sweep(graph.last, graph.targets, graph.sources, graph.weights, emitted)[::-1]


def expectations(graph: Graph, emissions: Logs) -> tuple[float, Logs, Logs]:
    """The log-likelihood, each node's occupancy (frames, nodes), and each edge's expected use."""
    before, after = forward(graph, emissions), backward(graph, emissions)
    likelihood = float(np.logaddexp.reduce(before[-1] + graph.last))
    if likelihood == -np.inf:
        return likelihood, np.zeros_like(before), np.zeros_like(graph.weights)
    onward = (after + emissions[:, graph.columns])[1:, graph.targets]
    uses = np.exp(before[:-1, graph.sources] + onward + (graph.weights - likelihood)).sum(axis=0)
    return likelihood, np.exp(before + after - likelihood), uses


def viterbi(
    graph: Graph, emissions: Logs, window: Window | None = None, first: Logs | None = None
) -> Nodes | None:
    """The likeliest node at each frame, or None if no path fits into that many frames.

    `first` stands in for the graph's own.
    """
    sources, weights = graph.by_target
    scores = (graph.first if first is None else first) + emissions[0, graph.columns]
    blocks = []
    for start in range(1, len(emissions), BLOCK_FRAMES):
        near = window(start, int(scores.argmax())) if window else slice(0, len(scores))
        scores[: near.start] = scores[near.stop :] = -np.inf
        emitted = emissions[start : start + BLOCK_FRAMES, graph.columns[near]]
        blocks.append(
            (near.start, _best_ways(scores, scores[near], sources[near], weights[near], emitted))
        )
    scores += graph.last
    node = int(scores.argmax())
    if scores[node] == -np.inf:
        return None
    path = [node]
    for low, choices in reversed(blocks):
        for choice in choices[::-1]:
            node = sources.item(node, choice.item(node - low))
            path.append(node)
    return np.array(path[::-1])


def _best_ways(
    scores: Logs, near: Logs, sources: Nodes, weights: Logs, emitted: Logs
) -> NDArray[np.uint8]:
    """Advance `near`, a view of `scores`, and give each node's best way in at each frame."""
    choices = np.empty(emitted.shape, np.uint8)
    rows = np.arange(0, sources.size, sources.shape[1])
    for frame, emission in enumerate(emitted):
        ways = scores.take(sources)
        ways += weights
        choices[frame] = choice = ways.argmax(axis=1)
        np.add(ways.take(rows + choice), emission, out=near)
    return choices


def _sweep(start: Logs, sources: Nodes, targets: Nodes, weights: Logs, emitted: Logs) -> Logs:
    """What reaches each node at each frame, before it emits."""
    order = np.argsort(targets, kind="stable")
    sources, weights = sources[order], weights[order]
    reached, groups = np.unique(targets[order], return_index=True)
    arriving = np.full(emitted.shape, -np.inf)
    arriving[0] = start
    for frame in range(1, len(emitted)):
        ways = (arriving[frame - 1] + emitted[frame - 1]).take(sources) + weights
        arriving[frame, reached] = np.logaddexp.reduceat(ways, groups)
    return arriving
