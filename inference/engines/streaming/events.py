"""Vocal events in a stream, whose future is known only as far as the look-ahead."""

from dataclasses import replace

import numpy as np

from ....motion.events import ACTS, EVENT_STYLE_SHARE, POSES, drives_of
from ....motion.performance import RATE, Floats, Performance, Times
from ....motion.phones import EVENTS, Span, laid_over
from ....motion.sampling import ramp, runs, sample
from ....motion.sliders import UNKEYED, Keyed
from ....options.settings import EMOTIONS, Settings
from ...networks.layout import AHEAD_FRAMES, STEP_FRAMES
from ...rates import FRAME_SAMPLES

_COUNT, _FRAMES = len(EVENTS), STEP_FRAMES + AHEAD_FRAMES
NO_ACTS = np.zeros((_FRAMES, _COUNT + 2), np.float32)
"""For each frame of a step, how far each event shows, and then how loud it is and its pulse."""

_POSES = np.array([POSES[name] for name in EVENTS])
_MOODS = np.array([[ACTS[name].emotions.get(each, 0) for each in EMOTIONS] for name in EVENTS], "f")
_RISES, _FALLS = (
    np.array([1 / (RATE * getattr(ACTS[name], field)) for name in EVENTS], np.float32)
    for field in ("attack_seconds", "release_seconds")
)
_HUM = EVENTS.index("hum")
_SHARE_KEPT, _KIND_KEPT = 0.6, 0.9
"""How much evidence is kept from step to step: that there is an event, and of which kind it is."""
_BEGINS, _GOES_ON = 0.6, 0.4
_SOUNDING_DB, _PEAK_FALL_DB = -30.0, 0.6
_SOON_FRAMES, _BEHIND_FRAMES = 7, 12


class EventFollower:
    def __init__(self) -> None:
        self._amounts = np.zeros(_COUNT, np.float32)
        self._shares, self._kinds = np.zeros(2), np.zeros(_COUNT)
        self._decibels = np.full(_BEHIND_FRAMES + STEP_FRAMES, -np.inf)
        self._peak = -np.inf

    def step(self, voice: Floats, samples: Floats) -> Floats:
        """This step's events, shaped as NO_ACTS is.

        `voice` is the listener's, and `samples` start at the step's first frame.
        """
        heard = samples[: (_FRAMES - 1) * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
        levels = 10 * np.log10(np.square(heard, dtype=np.float64).mean(axis=1) + 1e-30)
        self._decibels = np.concatenate([self._decibels[STEP_FRAMES:][:_BEHIND_FRAMES], levels])
        self._peak = max(self._peak - _PEAK_FALL_DB, levels.max())
        weights = 10 ** (levels / 40)
        evidence = weights @ voice[: len(levels), :_COUNT]
        self._shares = _SHARE_KEPT * self._shares + (evidence.sum(), weights.sum())
        self._kinds = _KIND_KEPT * self._kinds + evidence
        is_on = self._amounts.any()
        near = self._decibels[_BEHIND_FRAMES // 2 : _BEHIND_FRAMES + _SOON_FRAMES]
        is_sounding = near.max() > self._peak + _SOUNDING_DB
        is_wanted = is_sounding and self._shares[0] > self._shares[1] * (
            _GOES_ON if is_on else _BEGINS
        )
        if not (is_on or is_wanted):
            return NO_ACTS
        speeds = np.where(is_wanted & (np.arange(_COUNT) == self._kinds.argmax()), _RISES, -_FALLS)
        amounts = (self._amounts + np.arange(1, _FRAMES + 1)[:, None] * speeds).clip(0, 1)
        self._amounts = amounts[STEP_FRAMES - 1]
        drives = drives_of(np.append(self._decibels, levels[-1]).clip(-300) - self._peak)
        return np.hstack([amounts, drives[-_FRAMES:, 1:]], dtype=np.float32)


def acted(
    take: Performance, acts: Floats, times: Times, settings: Settings
) -> tuple[Performance, Keyed]:
    """Returns the take with the events played, and their emotions as sliders at `times`."""
    if not acts.any():
        return take, UNKEYED
    amounts = ramp(acts[:, :_COUNT], 0, 1)
    amounts /= amounts.sum(axis=1, keepdims=True).clip(1)
    drives = np.column_stack([np.ones(len(acts), np.float32), acts[:, _COUNT:]])
    face = np.einsum("fe,fd,eds->fs", amounts, drives, _POSES)
    left = 1 - amounts.sum(axis=1, keepdims=True)
    rows = runs(left[:, 0] < 0.5)
    names = [ACTS[EVENTS[amounts[first:end].sum(axis=0).argmax()]].phones[0] for first, end in rows]
    phones = [Span(a, b, name) for (a, b), name in zip((rows - 0.5) / RATE, names, strict=True)]
    take = replace(
        take,
        neutral=take.neutral * left + (1 - EVENT_STYLE_SHARE) * face,
        style=take.style * left + EVENT_STYLE_SHARE * face,
        closure=take.closure * left[:, 0] + amounts[:, _HUM],
        phones=laid_over(take.phones, phones),
    )
    moods = zip(EMOTIONS, sample(amounts @ _MOODS, times).T, strict=True)
    return take, {name: getattr(settings, name) + mood for name, mood in moods}
