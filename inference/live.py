"""Feed sound, get frames: a face for a live avatar or a text-to-speech voice."""

import math
from dataclasses import replace
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import ArrayLike

from ..errors import LipwrightError
from ..motion.face import Face, mix
from ..motion.gaze import as_shapes
from ..motion.life import Life, lay_life
from ..motion.performance import RATE, Floats, Times
from ..motion.phones import PHONES
from ..options.live import Pace, check_live
from ..options.settings import Settings
from .engine import Engine
from .engines.streaming import Stream, as_performance
from .engines.streaming.events import acted
from .engines.streaming.follower import Stretch, join, latest
from .networks.layout import AHEAD_SAMPLES, STEP_FRAMES
from .phones.states import STATES_PER_PHONE
from .rates import FRAME_SAMPLES, SAMPLE_RATE

_HELD_BACK_FRAMES = 2
"""A frame lies between two of the engine's, and one more shows whether a closure has peaked."""
_RESAMPLER_SECONDS = 0.0025
LOOK_AHEAD_SECONDS = AHEAD_SAMPLES / SAMPLE_RATE + _HELD_BACK_FRAMES / RATE + _RESAMPLER_SECONDS
"""A frame is given at the latest once this much sound after it has been fed."""
_REST_SECONDS = 0.4
_REMEMBERED_FRAMES = 24
"""How many frames back smoothing and the visemes reach."""
_BLINK_SECONDS = 0.5
_LIFE_SECONDS = 5
_LOUDEST = 2.0**32


class Frame(NamedTuple):
    number: int
    seconds: float
    """When to show it, from the first sample that was fed."""
    phone: str
    weights: Floats
    """(52,) in the order of `motion.arkit.SHAPES`, the gaze included."""
    visemes: Floats
    """(15,) in the order of `motion.visemes.VISEMES`: the same mouth, for a rig that has those."""
    head: Floats
    """(3,) radians of nod, turn and tilt."""
    eyes: Floats
    """(2,) radians down and to the left: the same gaze, for a rig whose eyes are bones."""
    face: Face
    """The same pose as one frame of a Face, which is what a rig takes."""


class FaceStream:
    """Animates one voice. Several streams may share an Engine."""

    def __init__(
        self,
        engine: Engine,
        rate: int,
        fps: float = Pace.fps,
        settings: Settings | None = None,
    ) -> None:
        self.settings = settings or Settings()
        """May be replaced at any time. The time offset stays as it was at the start."""
        self._mixing: tuple[Settings, Settings] | None = None
        self._for_mixing()
        self._pace, self._offset_seconds = Pace(rate, fps), self.settings.time_offset
        self._resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, threads=1)
        self._stream = Stream(engine.streaming)
        self._behind: Stretch | None = None
        self._laid: tuple[int, range, Life] | None = None
        self._waiting: list[Floats] = []
        self._fed = self._settled = self._given = 0

    @property
    def seconds(self) -> float:
        """Where the next sample will lie."""
        return self._fed / self._pace.rate

    def feed(self, samples: ArrayLike) -> list[Frame]:
        """The frames that any number of further mono samples, at any level, make final."""
        self._for_mixing()
        sound = _checked(samples)
        if not len(sound):
            return []
        self._fed += len(sound)
        self._waiting.append(sound)
        if self.seconds * SAMPLE_RATE + 1 < self._settled * FRAME_SAMPLES + AHEAD_SAMPLES:
            return []  # The next step is not whole yet.
        sound, self._waiting = np.concatenate(self._waiting), []
        chunk = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
        chunk.sample_rate = self._pace.rate
        return [
            frame
            for resampled in self._resampler.resample(chunk)
            for step in self._stream.feed(np.asarray(resampled.to_ndarray()[0], np.float32))
            for frame in self._frames(step)
        ]

    def finish(self) -> list[Frame]:
        """Feed the silence that brings out the last frames, and the mouth to rest."""
        return self.feed(
            np.zeros(math.ceil((LOOK_AHEAD_SECONDS + _REST_SECONDS) * self._pace.rate))
        )

    def _for_mixing(self) -> Settings:
        """The settings, checked anew only when they have been replaced, and with no offset."""
        if not self._mixing or self._mixing[0] is not self.settings:
            check_live(self.settings)
            self._mixing = self.settings, replace(self.settings, time_offset=0.0)
        return self._mixing[1]

    def _frames(self, step: Stretch) -> list[Frame]:
        known = join([self._behind, step]) if self._behind else step
        first = self._settled - (len(known.states) - len(step.states))
        self._behind = latest(self._behind, step.cut(slice(STEP_FRAMES)), _REMEMBERED_FRAMES)
        self._settled += STEP_FRAMES
        final_seconds = (self._settled - _HELD_BACK_FRAMES) / RATE + self._offset_seconds
        numbers = range(self._given, math.floor(final_seconds * self._pace.fps + 1e-6) + 1)
        self._given += len(numbers)
        return self._mix(known, first / RATE, numbers) if numbers else []

    def _mix(self, known: Stretch, start_seconds: float, numbers: range) -> list[Frame]:
        # The frames on either side are mixed too, since they may claim a closure or begin a blink.
        margin = math.ceil(_BLINK_SECONDS * self._pace.fps)
        seconds = np.arange(numbers.start - margin, numbers.stop + margin) / self._pace.fps
        times: Times = seconds - self._offset_seconds - start_seconds
        settings, life = (
            self._for_mixing(),
            self._life(numbers.start - margin, numbers.stop + margin, margin),
        )
        take, moods = acted(as_performance(known), known.acts, times, settings)
        face = mix(take, times, settings, moods, life=life)
        weights = (face.weights + as_shapes(face.eyes)).clip(0, 1)
        states = known.states.take(np.rint(times * RATE).astype(np.intp), mode="clip")
        return [
            Frame(
                number,
                number / self._pace.fps,
                PHONES[states[row] // STATES_PER_PHONE],
                weights[row].copy(),
                face.visemes[row].copy(),
                face.head[row].copy(),
                face.eyes[row].copy(),
                Face(**{name: part[row : row + 1].copy() for name, part in vars(face).items()}),
            )
            for row, number in enumerate(numbers, margin)
        ]

    def _life(self, first: int, end: int, margin: int) -> Life:
        """The blinks, glances and sway of these frames.

        They ignore the sound, so are laid seconds ahead.
        """
        seed, fps = self.settings.seed, self._pace.fps
        if not self._laid or self._laid[0] != seed or end + margin > self._laid[1].stop:
            frames = range(first - margin, max(end, first + round(_LIFE_SECONDS * fps)) + margin)
            self._laid = seed, frames, lay_life(np.array(frames) / fps, [], seed)
        _, frames, life = self._laid
        return life[first - frames.start : end - frames.start]


def _checked(samples: ArrayLike) -> Floats:
    sound = np.asarray(samples)
    if sound.ndim != 1 or sound.dtype.kind not in "if":
        raise LipwrightError(
            f"The samples are {sound.dtype} of shape {sound.shape}. "
            "Feed one channel, as a flat array of floats or signed integers."
        )
    sound = np.array(sound, np.float32)
    if not (np.abs(sound) <= _LOUDEST).all():
        raise LipwrightError(
            "The sound has samples that are not numbers, or are absurdly large. "
            "Check its sample format."
        )
    return sound
