"""Running a network over any length of sound, in overlapping windows that are cross-faded."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..motion.performance import Floats

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Capacity:
    """How much work a device takes at once."""

    batches: int = 1
    """How many of a CPU's batches go into one call."""
    calls: int = 1
    """How many calls run at once, each on a thread.

    Cores gain more from a window each than from sharing one.
    """

    def map(
        self, call: Callable[[int], Sequence[Floats]], numbers: range
    ) -> Generator[Sequence[Floats], None, None]:
        """The results in order. Closing it drops the calls that have not begun."""
        is_serial = min(self.calls, len(numbers)) == 1
        yield from map(call, numbers) if is_serial else self.threads.map(call, numbers)

    @cached_property
    def threads(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.calls)


ONE_CORE = Capacity()


@dataclass(frozen=True)
class Windows:
    longest: int
    overlap: int
    """The length and the overlap are in frames."""
    batch: int = 1
    """The batch size on a CPU. It is fixed, since a batch is rounded to integers as a whole."""

    def run(
        self,
        network: Callable[..., Sequence[Floats]],
        *inputs: NDArray[Any],
        progress: Progress | None = None,
        capacity: Capacity = ONE_CORE,
    ) -> list[Floats]:
        """Apply a network, whose inputs and outputs are (batch, frames, ...), to (frames, ...).

        The windows are equally long and end where the sound does, so nothing is ever padded.
        """
        total = len(inputs[0])
        starts, shares = _lay_out(total, self.longest, self.overlap)
        places = [slice(start, start + shares.shape[1]) for start in starts]
        batch = self.batch * capacity.batches
        firsts = range(0, len(places), batch)

        def call(first: int) -> Sequence[Floats]:
            own = places[first : first + batch]
            return network(*(np.stack([each[place] for place in own]) for each in inputs))

        joined: list[Floats] = []
        with closing(capacity.map(call, firsts)) as results:
            for first, outputs in zip(firsts, results, strict=True):
                joined = joined or [np.zeros((total, x.shape[2]), x.dtype) for x in outputs]
                for whole, windows in zip(joined, outputs, strict=True):
                    for number, window in enumerate(windows, first):
                        whole[places[number]] += window * shares[number, :, None]
                if progress:
                    progress(min(1, (first + batch) / len(places)))
        return joined


@lru_cache(maxsize=4)
def _lay_out(total: int, longest: int, overlap: int) -> tuple[NDArray[np.intp], Floats]:
    """Each window's first frame, and its share of each of its frames."""
    count = max(1, -(-(total - overlap) // (longest - overlap)))
    length = -(-(total + (count - 1) * overlap) // count)
    starts = (total - length) * np.arange(count) // max(count - 1, 1)
    shared = length - np.diff(starts)[:, None]
    rise = np.sin(np.pi / 2 * (np.arange(length) / (shared - 1)).clip(max=1)) ** 2
    shares = np.ones((count, length), np.float32)
    shares[1:] *= rise
    shares[:-1] *= rise[:, ::-1]
    return starts, shares
