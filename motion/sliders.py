"""The sliders' values on each frame, whether they are keyed or not."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from ..options.settings import Settings
from .performance import Floats, Performance, Times

Keyed = Mapping[str, Floats]
"""Each keyed slider's value on each frame, by name. The others are as the Settings say."""
UNKEYED: Keyed = MappingProxyType({})
_SLOWEST = 0.1
"""The speed of a performance under a time offset that is keyed to rise faster than time."""


@dataclass(frozen=True, eq=False)
class Sliders:
    settings: Settings
    keyed: Keyed
    frames: int

    def __getitem__(self, name: str) -> Floats:
        """(frames,)"""
        return np.full(self.frames, self.keyed.get(name, getattr(self.settings, name)), np.float32)


def offset_times(times: Times, settings: Settings, keyed: Keyed = UNKEYED) -> Times:
    """The moments of the performance that show at `times` of the sound. They always rise."""
    if "time_offset" not in keyed:
        return times - settings.time_offset
    least = _SLOWEST * times
    return least + np.maximum.accumulate(times - keyed["time_offset"] - least)


def offset_seconds(performance: Performance, settings: Settings) -> float:
    """How long a file must be to hold a line that follows its sound."""
    return performance.seconds + max(settings.time_offset, 0)
