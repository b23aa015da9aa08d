"""Random numbers that can be asked for in any order, and are the same on every machine."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .performance import Times


@dataclass(frozen=True)
class Chance:
    seed: int

    def of(self, purpose: object) -> "Chance":
        """An unrelated series."""
        return Chance(zlib.crc32(f"{self.seed} {purpose}".encode()))

    def __call__(self, places: NDArray[np.int64]) -> Times:
        """The series at these places, from 0 to 1. The hash is SplitMix64."""
        bits = (places.astype(np.uint64) + np.uint64(self.seed << 32)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
        return (bits >> np.uint64(11)) / 2.0**53
