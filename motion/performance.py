"""The Performance: what every engine makes, and what every rig and file format takes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..options.settings import EMOTIONS
from .archives import archive, opened
from .phones import STILL_VOICE, Span, has_speech

Floats = NDArray[np.float32]
Times = NDArray[np.float64]

FORMAT_VERSION = 2
LONGEST_HOURS = 6
RATE = 50
"""Samples per second of every layer. Sample i is at i / RATE seconds."""
STYLE_SHARE = 0.35
"""The style layer's share of the motion.

It puts strengths 0 and 2 as far apart as quiet and lively speakers.
"""
LOUDNESS_RANGE_DB = 60.0

_LAYERS = ("neutral", "style", "closure", "head", "eyes", "emotion")
_VOICE_LAYERS = ("loudness", "effort")
_SPANS = ("phones", "words")
_VOICE_SPANS = ("events", "doubts")
"""Version 1 has nothing of the voice, and no directions."""
_STEPS = 4096
"""Stored layers are whole multiples of 1 / _STEPS: under 0.01 mm on the lips, and far smaller."""


class Direction(NamedTuple):
    """How a stretch of a line is to be played, in seconds of the sound."""

    start: float
    end: float
    text: str
    values: dict[str, float]
    """Amounts of the emotions and of smoothing, and factors for `size` and the other sliders."""
    style: str = ""
    attack_seconds: float = 0.3


def _unknown() -> Floats:
    return np.zeros(1, np.float32)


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
    """There are none unless a script was given and matched."""
    notices: tuple[str, ...] = ()
    """What the user should be told about this take, such as a script that was not used."""
    confidence: float = 1.0
    """How sure the model is of the phones that it heard, from 0 to 1."""
    emotion: Floats = field(default_factory=lambda: np.zeros((1, len(EMOTIONS)), np.float32))
    """(samples, 6) from 0 to 1: the EMOTIONS that the voice suggests. One row stands for all."""
    corrected: tuple[tuple[Span, float], ...] = ()
    """Phones that the animator corrected, which must show, each with its strength. Not stored."""
    events: tuple[Span, ...] = ()
    """Vocal events, in order. They are played over the layers and the phones, which lack them."""
    loudness: Floats = field(default_factory=_unknown)
    """(samples,) 1 at the sound's loudest, and 0 LOUDNESS_RANGE_DB below that or if unknown."""
    effort: Floats = field(default_factory=_unknown)
    """(samples,) 1 in a shout, 0 in plain speech, -1 in a murmur and -2 in a whisper."""
    doubts: tuple[Span, ...] = ()
    """Stretches that the animator should check."""
    directions: tuple[Direction, ...] = ()
    event_strengths: tuple[float, ...] = ()
    """A strength for each event, if the animator has corrected any. It is not stored."""
    unplayed: "Performance | None" = None
    """Once the events are in the layers, the Performance as it was before. Not stored."""

    @property
    def times(self) -> Times:
        return np.arange(len(self.neutral), dtype=np.float64) / RATE

    @property
    def is_voiced(self) -> bool:
        return has_speech(self.phones) or bool(self.events)

    @property
    def still_voice(self) -> tuple[Span, ...]:
        """Where something like a voice leaves the mouth still."""
        return tuple(span for span in self.doubts if span.name == STILL_VOICE)

    def to_bytes(self) -> bytes:
        names = ("seconds", "notices", "confidence", "directions", *_SPANS, *_VOICE_SPANS)
        header = {name: getattr(self, name) for name in names}
        # Transposed, so that each channel's samples lie together and still channels cost nothing.
        layers = {
            name: np.ascontiguousarray(np.rint(getattr(self, name).T * _STEPS), np.int16)
            for name in _LAYERS + _VOICE_LAYERS
        }
        return archive(FORMAT_VERSION, header, layers)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Performance":
        with opened(data, "This take", FORMAT_VERSION, "Generate it again.") as (header, arrays):
            has_voice = header["version"] > 1
            parts: dict[str, Any] = {
                name: arrays[name].T / np.float32(_STEPS)
                for name in _LAYERS + _VOICE_LAYERS * has_voice
            }
            for name in _SPANS + _VOICE_SPANS * has_voice:
                parts[name] = tuple(Span(*span) for span in header[name])
            return cls(
                seconds=header["seconds"],
                notices=tuple(header["notices"]),
                confidence=header["confidence"],
                directions=tuple(Direction(*each) for each in header.get("directions", ())),
                **parts,
            )
