"""A character's lines, laid on the timeline as one track of values for each channel."""

import math
from dataclasses import dataclass

import numpy as np

from ..motion.phones import SILENCE, index_at
from ..motion.reduction import Mask, Values
from ..motion.sampling import ramp, sample_peaks
from ..settings import Settings
from .channel import Channel
from .characters import Character
from .lines import Line, ease_frames

_HAIR = 1e-3


@dataclass(frozen=True, eq=False)
class Tracks:
    frames: Values
    ends: Mask
    """The first and last frame of each run of frames."""
    presence: Values
    """1 while a strip plays, and easing to 0 at the ends."""
    closure: Values
    channels: list[tuple[Channel, Values]]
    """Each channel that moves, with its values on all the `frames`."""

    @property
    def spans(self) -> Values:
        return self.frames[self.ends].reshape(-1, 2)


def lay_out(
    character: Character, lines: list[Line], settings: Settings, fps: float, step: int
) -> Tracks:
    """On every `step`th frame. Where strips overlap, one in which there is speech is followed."""
    parts = [_frames_of(line, ease_frames(fps), step) for line in lines]
    frames = np.unique(np.concatenate([np.zeros(0), *(part[0] for part in parts)]))
    presence, closure, claim = np.zeros((3, len(frames)))
    channels: dict[tuple[int, str, int], tuple[Channel, Values]] = {}
    for line, (own_frames, own_presence) in zip(lines, parts, strict=True):
        performance, plays = line.performance, own_presence == 1
        # A pose that is held is taken from the middle of its hold.
        times = line.clock.seconds_at(own_frames[plays] + (step - 1) / 2) - line.start_seconds
        nearest = (np.cumsum(plays) - 1).clip(0)
        speech = np.array([span.name != SILENCE for span in performance.phones] + [False])
        own_claim = own_presence * (
            1 + speech[index_at(performance.phones, times)][nearest] * plays
        )
        rows = np.searchsorted(frames, own_frames)
        wins = own_claim >= claim[rows]
        rows, nearest = rows[wins], nearest[wins]
        claim[rows], presence[rows] = own_claim[wins], own_presence[wins]
        closure[rows] = sample_peaks(performance.closure, times)[nearest]
        for channel, values in channels.values():
            values[rows] = channel.rest
        for channel in character.channels(performance, times, settings):
            key = (channel.owner.session_uid, channel.data_path, channel.index)
            if key not in channels:
                channels[key] = channel, np.full(len(frames), channel.rest, np.float64)
            channels[key][1][rows] = channel.values[nearest]
    gaps = np.diff(frames, prepend=-np.inf, append=np.inf) > step
    moving = [
        (channel, values)
        for channel, values in channels.values()
        # A drawing that is never shown must still be keyed as hidden.
        if channel.stepped or np.abs(values - channel.rest).max() > channel.tolerance
    ]
    return Tracks(frames, gaps[:-1] | gaps[1:], presence, closure, moving)


def _frames_of(line: Line, ease: int, step: int) -> tuple[Values, Values]:
    """The frames to key for a line, odd ones on twos, and its presence on each."""
    start, end = line.frames_at([0, line.performance.seconds])
    first = 1 + step * math.ceil((start - _HAIR - 1) / step)
    last = max(first, 1 + step * math.floor((end - _HAIR - 1) / step))
    ease = step * math.ceil(ease / step)
    frames = np.arange(first - ease, last + ease + 1, step, dtype=np.float64)
    return frames, ramp(np.maximum(first - frames, frames - last), ease, 0)
