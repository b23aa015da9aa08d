"""All that a take's keys depend on besides its lines and options, and the tracks that result."""

import zlib
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...motion.chance import Chance
from ...motion.emotion import felt
from ...motion.face import head_turns
from ...motion.performance import Floats
from ...motion.reduction import Values
from ...motion.sampling import sample
from ...motion.sliders import Sliders
from ...options.keying import Keying
from ...options.settings import EMOTIONS, Settings
from ...rigs.sources import HEAD
from ..characters import Character
from ..strips.sound import fps
from ..strips.timing import Clock
from ..takes import sliders
from ..takes.lines import Line, Take
from . import gaze, switches
from .schedule import Schedule, Stretch, schedule
from .tracks import NOTHING, Tracks, lay_out, live

_LONGEST_SCENE_SECONDS = 3600
"""Some set a scene's end to the largest number that it takes."""


@dataclass(frozen=True, eq=False)
class Staged:
    tracks: Tracks
    notices: list[str]
    left_alone: set[str]
    frames: Values
    head: Floats
    """The turns that the tracks add to the head, on the `frames`."""


def stage(
    take: Take, character: Character, lines: list[Line], options: tuple[Settings, Keying]
) -> Staged:
    """`take` may be the draft."""
    scene, keying = take.id_data, options[1]
    left_alone = switches.keyed_by_animator(character, set(take.left_alone.split()))
    settings, notices = switches.decided(options[0], left_alone)
    keyed_on = partial(sliders.keyed_values, take)
    plan = schedule(lines, _around(take, keying.idle), options, keyed_on, fps(scene))
    # Characters with the same take number must not blink in unison.
    number = take.number if take.character else next_number(scene)
    seed = Chance(settings.seed).of(number).seed if number else settings.seed
    life = replace(live(plan, seed), sight=gaze.sight(take, plan.frames))
    if settings.emotion == "auto":
        plan, settings = _with_emotion(plan, settings), replace(settings, emotion="neutral")
    if not keying.key_head or character.own.cue_set or character.rig.linked.isdisjoint(HEAD):
        settings = replace(settings, head_motion="off")
    values, times = Sliders(settings, plan.keyed, len(plan.frames)), plan.frames / plan.fps
    head = head_turns(life, felt(NOTHING, times, values), times, values)
    head = (head.T * plan.liveness * plan.keyed.get("influence", keying.influence)).T
    tracks = lay_out(character, plan, life, (settings, keying))
    return Staged(tracks, notices, left_alone, plan.frames, head)


def next_number(scene: Take) -> int:
    taken = {take.number for take in scene.lipwright.takes}
    return min(set(range(len(taken) + 1)) - taken)


def surroundings(take: Take) -> str:
    """Changes when its sliders' keys or the conversation around it do."""
    around = zlib.crc32(repr(_around(take, take.options.idle)).encode())
    return f"{sliders.digest(take)} {around:x}"


def _with_emotion(plan: Schedule, settings: Settings) -> Schedule:
    """With what the voice suggests added to the sliders, so that it lingers between the lines."""
    rows, heard = np.flatnonzero(plan.presence == 1), np.zeros((len(plan.frames), len(EMOTIONS)))
    for line, _, times, wins, nearest in plan.showings:
        heard[wins] = sample(line.heard.emotion, times[nearest])
    values, keyed = Sliders(settings, plan.keyed, len(heard)), dict(plan.keyed)
    for name, amounts in zip(EMOTIONS, heard.T, strict=True) if len(rows) else ():
        lingering = plan.bridged(np.interp(plan.frames, plan.frames[rows], amounts[rows]))
        keyed[name] = values[name] + lingering.astype(np.float32)
    return replace(plan, keyed=keyed)


def _around(take: Take, idle: str) -> list[Stretch]:
    """Where else than in its own lines the character is to stay alive."""
    scene = take.id_data
    if idle == "off":
        return []
    if idle == "whole-scene" or gaze.target_of(take):
        longest = scene.frame_start + _LONGEST_SCENE_SECONDS * fps(scene)
        return [(scene.frame_start, min(scene.frame_end + 1, longest))]
    others = (each for each in scene.lipwright.takes if each != take and each.character)
    lines = (line for each in others if each.character.name in scene.objects for line in each.lines)
    frames = (Clock.from_bytes(line["clock"]).frames for line in lines)
    return sorted((float(each[0]), float(each[-1])) for each in frames)
