"""A clip: the frames of a face and the sounds of its speech, from which any curve file is made."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ..options.settings import Settings
from .arkit import SHAPES
from .cues import cues
from .events import played
from .face import Face, life_of, mix, mix_shapes
from .life import Life, rested
from .performance import Floats, Performance, Times
from .phones import Span
from .sampling import frame_times, ramp
from .sliders import offset_seconds, offset_times

TAIL_SECONDS = 0.12
"""The mouth settles after the sound has ended, so that the last syllable is whole."""
_RISE_SECONDS = 0.06

Lane = Literal["phones", "words", "events"]


class Curve(NamedTuple):
    """A channel of a rig, named as a game engine knows it."""

    object: str
    part: str
    """A shape key, bone or layer. Empty for a property of the object itself."""
    property: str
    item: int
    rest: float
    values: Floats


class Clip(ABC):
    """A stretch of a face's animation. Its time 0 is the start of its sound."""

    fps: float

    @property
    @abstractmethod
    def seconds(self) -> float: ...

    @property
    @abstractmethod
    def times(self) -> Times:
        """The times of its frames."""

    @property
    @abstractmethod
    def face(self) -> Face: ...

    @property
    @abstractmethod
    def shapes(self) -> Floats:
        """(frames, 52) for a file that has no angles, with the gaze in the eyeLook shapes."""

    @property
    @abstractmethod
    def curves(self) -> Sequence[Curve]: ...

    @abstractmethod
    def cues(self, times: Times, cue_set: str) -> list[str]:
        """The drawn mouth to show at each of some evenly spaced times."""

    @abstractmethod
    def spans(self, lane: Lane) -> list[Span]: ...

    @property
    def expressions(self) -> dict[str, Floats]:
        """The weights of its character's own VRM expressions, if those make its mouth speak."""
        return {}

    def for_games(self) -> "Clip":
        """A game holds a clip's last pose, so a line that stands alone must end at rest."""
        return self


@dataclass(frozen=True, eq=False)
class MixedClip(Clip):
    """A clip of one line, straight from its Performance."""

    performance: Performance
    fps: float
    settings: Settings
    from_rest: bool = False
    """Whether it rises from rest, and goes on after its sound until it is at rest again."""
    rig_curves: Sequence[Curve] | None = None

    def for_games(self) -> "MixedClip":
        return replace(self, from_rest=True)

    @property
    def seconds(self) -> float:
        return offset_seconds(self.performance, self.settings)

    @cached_property
    def times(self) -> Times:
        return frame_times(self.seconds + TAIL_SECONDS * self.from_rest, self.fps)

    @property
    def life(self) -> Life:
        life = life_of(self.performance, self.times, self.settings)
        return rested(life, self.times) if self.from_rest else life

    @property
    def presence(self) -> Floats:
        """(frames,) how much of the performance shows."""
        share = np.minimum(self.times / _RISE_SECONDS, (self.times[-1] - self.times) / TAIL_SECONDS)
        return (ramp(share, 0, 1) if self.from_rest else np.ones_like(share)).astype(np.float32)

    @property
    def face(self) -> Face:
        face = mix(self.performance, self.times, self.settings, life=self.life)
        layers = ("weights", "visemes", "emotions", "head", "eyes")
        return replace(face, **{n: getattr(face, n) * self.presence[:, None] for n in layers})

    @property
    def shapes(self) -> Floats:
        weights = mix_shapes(self.performance, self.times, self.settings, self.life)
        return weights * self.presence[:, None]

    @property
    def curves(self) -> Sequence[Curve]:
        """With no rig, the channels are the ARKit shapes."""
        if self.rig_curves is not None:
            return self.rig_curves
        shapes = zip(SHAPES, self.shapes.T, strict=True)
        return [Curve("", name, "value", 0, 0, values) for name, values in shapes]

    def cues(self, times: Times, cue_set: str) -> list[str]:
        return cues(self.performance, offset_times(times, self.settings), cue_set)

    def spans(self, lane: Lane) -> list[Span]:
        offset = self.settings.time_offset
        heard = getattr(played(self.performance), lane)
        return [Span(start + offset, end + offset, name) for start, end, name in heard]
