"""A character's lines, laid on the timeline as one track of values for each channel."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...motion.arkit import SHAPES
from ...motion.life import Life, lay_life, rested
from ...motion.performance import Floats, Performance, Times
from ...motion.reduction import Mask, Values
from ...motion.sampling import sample_peaks
from ...motion.sliders import Keyed
from ...options.given import Options
from ..characters import Character
from ..fcurves.channel import Channel, Name
from .schedule import Rows, Schedule

_LIVING_GROUPS = ("Head", "Eyes")
"""These groups come from the Life, which is one piece across the lines."""
_BRIDGED_GROUPS = ("Brows", "Cheeks")
_CARRIED_GROUPS = _LIVING_GROUPS + _BRIDGED_GROUPS
_REST = np.zeros((1, len(SHAPES)), np.float32)
NOTHING = Performance(0.0, _REST, _REST, closure=_REST[:, 0], head=_REST[:, :3], eyes=_REST[:, :2])


@dataclass(frozen=True, eq=False)
class Tracks:
    frames: Values
    ends: Mask
    """The first and last frame of each run of frames."""
    presence: Values
    """This is 1 while the character speaks, and easing to 0 on each side."""
    closure: Values
    influence: Values
    channels: list[tuple[Channel, Values]] = field(default_factory=list)
    """Each channel that moves, with its values on all the `frames`."""
    spoken: Mask | None = None
    liveness: Values | None = None
    carried: frozenset[Name] = frozenset()
    """The channels that carry on between lines. Their presence is the `liveness`."""
    window: Values | None = None
    """The span that is to be keyed, if not all. The frames then reach a little beyond it."""
    step: int = 1
    scene_frames: tuple[float, float] = (0, 0)

    @property
    def through_scene(self) -> Values:
        """Every step from the scene's first frame or the take's, to the last of either."""
        edges = np.r_[self.frames[[0, -1]], self.scene_frames]
        return 1.0 + self.step * np.arange((edges.min() - 1) // self.step, edges.max() / self.step)

    @cached_property
    def spans(self) -> Values:
        return self.frames[self.ends].reshape(-1, 2)

    def of(self, channel: Channel) -> tuple["Tracks", Rows]:
        """The frames on which a channel is keyed, and where they are among these."""
        is_carried = channel.name in self.carried or channel.group in _CARRIED_GROUPS
        return self._carrying if is_carried else self._speaking

    @cached_property
    def _carrying(self) -> tuple["Tracks", Rows]:
        assert self.liveness is not None
        return replace(self, presence=self.liveness), np.arange(len(self.frames))

    @cached_property
    def _speaking(self) -> tuple["Tracks", Rows]:
        assert self.spoken is not None
        rows = np.flatnonzero(self.spoken)
        ends = self.ends[rows] | _ends(rows)
        layers = self.presence[rows], self.closure[rows], self.influence[rows]
        return Tracks(self.frames[rows], ends, *layers), rows


def live(plan: Schedule, seed: int) -> Life:
    """Lay the blinks, gaze and head motion on all the plan's frames."""
    count = len(plan.frames)
    life = Life(*(np.zeros((count, *width), np.float32) for width in ([], [], [3], [2], [])))
    for run in plan.runs:
        seconds = (plan.frames[run] - plan.frames[run.start]) / plan.fps
        laid = rested(lay_life(seconds, plan.parts(run), seed), seconds)
        for name, layer in vars(laid).items():
            if layer is not None:
                getattr(life, name)[run] = layer
    return life


def lay_out(
    character: Character, plan: Schedule, life: Life, options: Options, window: Values | None
) -> Tracks:
    settings, keying = replace(options.settings, time_offset=0), options.keying
    count, presence = len(plan.frames), plan.presence

    def channels(performance: Performance, rows: Rows, times: Times) -> dict[Name, Channel]:
        keyed: Keyed = {n: values[rows] for n, values in plan.keyed.items() if n != "time_offset"}
        made = character.channels(performance, times, settings, keyed, life=life[rows])
        return {channel.name: channel for channel in made}

    closure, known, tracks = np.zeros(count), dict[Name, Channel](), dict[Name, Values]()
    for line, rows, times, wins, nearest in plan.showings:
        performance, start = line.excerpt(times[0], times[-1])
        performance = replace(performance, directions=())  # They are among the keyed sliders.
        closure[wins] = sample_peaks(performance.closure, times - start)[nearest]
        for key, channel in channels(performance, rows, times - start).items():
            if known.setdefault(key, channel) is channel:
                tracks[key] = np.full(count, channel.rest, np.float64)
            tracks[key][wins] = channel.values[nearest]
    between = np.flatnonzero(plan.alive & (presence < 1))
    is_drawn, idle = bool(character.own.cue_set), {}
    # Without a lull or an emotion, these frames only ease to rest.
    if not is_drawn and len(between) and (plan.feels or (plan.liveness[between] == 1).any()):
        idle = channels(NOTHING, between, plan.frames[between] / plan.fps)
    carried, moving = set(), []
    for key, channel in (idle | known).items():
        values = tracks[key] if key in tracks else np.full(count, channel.rest, np.float64)
        idling = idle[key].values if key in idle else channel.rest
        if not is_drawn and (channel.group in _CARRIED_GROUPS or _moves(channel, idling)):
            carried.add(key)
            share = presence[between] * (channel.group not in _LIVING_GROUPS)
            values[between] = idling + share * (values[between] - idling)
            if channel.group in _BRIDGED_GROUPS:
                values = plan.bridged(values)
        # A drawing that is never shown must still be keyed as hidden.
        if channel.stepped or window is not None or _moves(channel, values):
            moving.append((channel, values[plan.alive]))
    rows = np.flatnonzero(plan.alive)
    influence = np.broadcast_to(plan.keyed.get("influence", keying.influence), count)
    return Tracks(
        plan.frames[rows],
        _ends(rows),
        presence[rows],
        closure[rows],
        influence[rows].astype(np.float64),
        moving,
        plan.spoken[rows],
        plan.liveness[rows],
        frozenset(carried),
        window,
    )


def _moves(channel: Channel, values: Values | Floats | float) -> bool:
    return bool(np.abs(values - channel.rest).max() > channel.tolerance)


def _ends(rows: Rows) -> Mask:
    gaps = np.diff(rows, prepend=-2, append=np.inf) > 1
    return np.asarray(gaps[:-1] | gaps[1:])
