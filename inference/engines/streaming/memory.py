"""A network that takes a stream a step at a time, with what it remembers of earlier steps."""

from dataclasses import dataclass, field

import numpy as np

from ....motion.performance import Floats
from ...backends import Network


@dataclass
class Remembering:
    """It keeps at most `span` frames, so late frames cost what early ones do."""

    network: Network
    span: int
    settled: int | None = None
    """Of each step's frames only this many are kept. The rest are look-ahead, and come again."""
    results: int = 1
    """How many of the network's outputs come before those that it adds to its memory."""
    kept: list[Floats] = field(default_factory=list)

    def __call__(self, *inputs: Floats) -> list[Floats]:
        outputs = self.network(*inputs, *self.kept)
        added = [each[..., : self.settled, :] for each in outputs[self.results :]]
        before = self.kept or [each[..., :0, :] for each in added]
        self.kept = [latest(*pair, self.span) for pair in zip(before, added, strict=True)]
        return outputs[: self.results]


def latest(earlier: Floats, later: Floats, span: int) -> Floats:
    """The last `span` frames of the two, which end in (frames, width)."""
    dropped = max(0, earlier.shape[-2] + later.shape[-2] - span)
    return np.concatenate([earlier[..., dropped:, :], later[..., -span:, :]], axis=-2)
