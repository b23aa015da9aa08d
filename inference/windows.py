"""Running a network over any length of sound, in overlapping windows that are cross-faded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..motion.performance import Floats

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Windows:
    longest: int
    overlap: int
    """Both in frames."""
    batch: int = 1
    """On a CPU, whose cache a larger one would overflow."""

    def run(
        self,
        network: Callable[..., Sequence[Floats]],
        *inputs: Floats,
        progress: Progress | None = None,
        batches: int = 1,
    ) -> list[Floats]:
        """Apply a network, whose inputs and outputs are (batch, frames, ...), to (frames, ...).

        The windows are equally long and end where the sound does, so nothing is ever padded.
        The network takes `batches` of a CPU's batches at once.
        """
        total, batch = len(inputs[0]), self.batch * batches
        starts, shares = self._lay_out(total)
        length = shares.shape[1]
        joined: list[Floats] = []
        for first in range(0, len(starts), batch):
            places = [slice(start, start + length) for start in starts[first : first + batch]]
            outputs = network(*(np.stack([each[place] for place in places]) for each in inputs))
            joined = joined or [np.zeros((total, each.shape[2]), each.dtype) for each in outputs]
            for whole, windows in zip(joined, outputs, strict=True):
                for place, window, share in zip(places, windows, shares[first:], strict=False):
                    whole[place] += window * share[:, None]
            if progress:
                progress(min(1, (first + batch) / len(starts)))
        return joined

    def _lay_out(self, total: int) -> tuple[NDArray[np.intp], Floats]:
        """Each window's first frame, and its share of each of its frames."""
        count = max(1, -(-(total - self.overlap) // (self.longest - self.overlap)))
        length = -(-(total + (count - 1) * self.overlap) // count)
        starts = (total - length) * np.arange(count) // max(count - 1, 1)
        shared = length - np.diff(starts)[:, None]
        rise = np.sin(np.pi / 2 * (np.arange(length) / (shared - 1)).clip(max=1)) ** 2
        shares = np.ones((count, length), np.float32)
        shares[1:] *= rise
        shares[:-1] *= rise[:, ::-1]
        return starts, shares
