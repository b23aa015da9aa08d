"""Running a network over any length of sound, in overlapping windows that are cross-faded."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

Progress = Callable[[float], None]

_GPU_BATCHES = 32
"""A GPU takes this many of a CPU's batches at once."""


@dataclass(frozen=True)
class Windows:
    longest: int
    overlap: int
    """Both in frames."""
    batch: int = 1
    """On a CPU, whose cache a larger one would overflow."""

    def run(
        self, network: Callable[[Tensor], Tensor], frames: Tensor, progress: Progress | None = None
    ) -> Tensor:
        """Apply a network of (batch, frames, inputs) to (batch, frames, outputs) to all `frames`.

        The windows are equally long and end where the sound does, so nothing is ever padded.
        """
        places, shares = (each.to(frames.device) for each in self._lay_out(len(frames)))
        batch = self.batch if frames.is_cpu else self.batch * _GPU_BATCHES
        joined = torch.empty(0)
        for first in range(0, len(places), batch):
            place, share = places[first : first + batch], shares[first : first + batch]
            outputs = network(frames[place])
            if first == 0:
                joined = outputs.new_zeros(len(frames), outputs.shape[2])
            faded = outputs * share[..., None].to(outputs)
            joined.index_add_(0, place.flatten().to(joined.device), faded.flatten(0, 1))
            if progress:
                progress(min(1, (first + batch) / len(places)))
        return joined

    def _lay_out(self, total: int) -> tuple[Tensor, Tensor]:
        """Each window's frames, and its share of each."""
        count = max(1, -(-(total - self.overlap) // (self.longest - self.overlap)))
        length = -(-(total + (count - 1) * self.overlap) // count)
        starts = (total - length) * torch.arange(count)[:, None] // max(count - 1, 1)
        within, shared = torch.arange(length), length - starts.diff(dim=0)
        rise = (torch.pi / 2 * (within / (shared - 1)).clamp(max=1)).sin().square()
        shares = torch.ones(count, length)
        shares[1:] *= rise
        shares[:-1] *= rise.flip(1)
        return starts + within, shares
