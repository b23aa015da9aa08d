"""Running a network over any length of sound, in overlapping windows that are cross-faded."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Windows:
    longest: int
    overlap: int
    """Both in frames."""
    batch: int = 1

    def run(
        self, network: Callable[[Tensor], Tensor], frames: Tensor, progress: Progress | None = None
    ) -> Tensor:
        """Apply a network of (batch, frames, inputs) to (batch, frames, outputs) to all `frames`.

        The windows are equally long and end where the sound does, so nothing is ever padded.
        """
        total = len(frames)
        count = max(1, -(-(total - self.overlap) // (self.longest - self.overlap)))
        length = -(-(total + (count - 1) * self.overlap) // count)
        starts = [(total - length) * number // max(count - 1, 1) for number in range(count)]
        joined = torch.empty(0)
        done = 0
        for first in range(0, count, self.batch):
            group = starts[first : first + self.batch]
            outputs = network(torch.stack([frames[start : start + length] for start in group]))
            if first == 0:
                joined = outputs.new_empty(total, outputs.shape[2])
            for start, output in zip(group, outputs, strict=True):
                shared = done - start
                fade = torch.linspace(0, torch.pi / 2, shared).sin().square().to(output)
                joined[start:done].lerp_(output[:shared], fade[:, None])
                joined[done : start + length] = output[shared:]
                done = start + length
            if progress:
                progress(done / total)
        return joined
