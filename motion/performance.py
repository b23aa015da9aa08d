"""The Performance: what every engine makes, and what every rig and file format takes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..options.settings import EMOTIONS
from .archives import archive, opened
from .phones import Span

Floats = NDArray[np.float32]
Times = NDArray[np.float64]

FORMAT_VERSION = 1
LONGEST_HOURS = 6
RATE = 50
"""Samples per second of every layer. Sample i is at i / RATE seconds."""
STYLE_SHARE = 0.35
"""Of the motion, so that strengths 0 and 2 are as far apart as quiet and lively speakers are."""

_LAYERS = ("neutral", "style", "closure", "head", "eyes", "emotion")
_STEPS = 4096
"""Stored layers are whole multiples of 1 / _STEPS: under 0.01 mm on the lips, and far smaller."""


@dataclass(frozen=True, eq=False)
class Performance:
    """A line of speech as layers of face motion. It knows nothing of rigs or frame rates."""

    seconds: float
    neutral: Floats
    """(samples, 52) ARKit weights of restrained speech."""
    style: Floats
    """(samples, 52), added to `neutral` in proportion to the style strength."""
    closure: Floats
    """(samples,) from 0 to 1: how firmly the lips are sealed, whatever the other layers say."""
    head: Floats
    """(samples, 3) radians about the head's left, up and forward axes: nod, turn and tilt."""
    eyes: Floats
    """(samples, 2) radians about the head's left and up axes."""
    phones: tuple[Span, ...] = ()
    words: tuple[Span, ...] = ()
    """Empty unless a script was given and matched."""
    notices: tuple[str, ...] = ()
    """What the user should be told about this take, such as a script that was not used."""
    confidence: float = 1.0
    """From 0 to 1: how sure the model is of the phones that it heard."""
    emotion: Floats = field(default_factory=lambda: np.zeros((1, len(EMOTIONS)), np.float32))
    """(samples, 6) from 0 to 1: the EMOTIONS that the voice suggests. One row stands for all."""
    corrected: tuple[tuple[Span, float], ...] = ()
    """Phones that the animator corrected, which must show, each with its strength. Not stored."""

    @property
    def times(self) -> Times:
        return np.arange(len(self.neutral), dtype=np.float64) / RATE

    def to_bytes(self) -> bytes:
        header = {
            "seconds": self.seconds,
            "phones": self.phones,
            "words": self.words,
            "notices": self.notices,
            "confidence": self.confidence,
        }
        # Transposed, so that each channel's samples lie together and still channels cost nothing.
        layers = {
            name: np.ascontiguousarray(np.rint(getattr(self, name).T * _STEPS), np.int16)
            for name in _LAYERS
        }
        return archive(FORMAT_VERSION, header, layers)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Performance":
        with opened(data, "This take", FORMAT_VERSION, "Generate it again.") as (header, arrays):
            layers: dict[str, Any] = {name: arrays[name].T / np.float32(_STEPS) for name in _LAYERS}
            return cls(
                seconds=header["seconds"],
                phones=tuple(Span(*span) for span in header["phones"]),
                words=tuple(Span(*span) for span in header["words"]),
                notices=tuple(header["notices"]),
                confidence=header["confidence"],
                **layers,
            )
