"""A network that takes a stream a step at a time, with what it remembers of earlier steps."""

from dataclasses import dataclass, field

from ....motion.performance import Floats
from ...backends import Network


@dataclass
class Remembering:
    """A network with a memory.

    It keeps at most `span` frames, so late frames cost what early ones do.
    """

    network: Network
    span: int
    ahead: int = 0
    """This many of each step's frames are look-ahead. They come again, and are not kept."""
    results: int = 1
    """How many of the network's outputs come before its memory."""
    kept: list[Floats] = field(default_factory=list)

    def __call__(self, *inputs: Floats) -> list[Floats]:
        outputs = self.network(*inputs, *self.kept)
        frames = slice(-self.span - self.ahead, -self.ahead or None)
        self.kept = [each[..., frames, :] for each in outputs[self.results :]]
        return outputs[: self.results]
