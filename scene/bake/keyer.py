"""Changing takes and their keys: planned for all characters first, and then written at once."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion import corrections, manners
from ...motion.performance import Performance
from ...motion.reduction import Values
from ...motion.spans import NOWHERE, spans_of
from ...options.given import Options
from ..characters import Character, overrides
from ..fcurves.actions import ActionRef, check_not_tweaked
from ..fcurves.edits import WritePolicy, label, lift, relabelled, was_dragged
from ..fcurves.nla import count_from_zero
from ..fcurves.writer import Writer, allows_window
from ..properties import Take, read_options, write_options
from ..session import SESSION
from ..strips.sound import key_fps
from ..strips.timing import Clock
from ..takes import passports, sliders, takes
from ..takes.line import Line
from ..takes.lines import edit_of, moved_strip, playing, read_lines, read_shelf, store_lines
from ..takes.markers import mark_words
from ..takes.owners import keyed_places, owners, set_owners
from ..takes.polish import PolishRelay, count_work, moves
from ..takes.retakes import Origin
from . import gaze, staging, windows
from .schedule import ease_frames
from .staging import Stage, Staged

_MOST_LISTED = 8


@dataclass(frozen=True, eq=False)
class Change:
    """What one character's take is to become."""

    scene: bpy.types.Scene
    character: Character
    lines: Sequence[Line]
    options: Options
    policy: WritePolicy = field(default_factory=WritePolicy)
    origins: Mapping[str, Sequence[Origin]] = field(default_factory=dict)
    """For each line's id, the lines whose polish it inherits, where that is more than its own."""
    shelf: Sequence[Line] | None = None
    edit: bpy.types.Scene | None = None
    """The scene that holds the strips, if that changes."""


@dataclass(frozen=True, eq=False)
class Planned:
    """A Change that nothing can refuse any more."""

    change: Change
    former: list[Line]
    staged: Staged
    writer: Writer
    basis: str
    surroundings: str


def key_together(changes: Sequence[Change]) -> list[Take]:
    """Write the keys, and store the lines and options. If that is refused, nothing has changed."""
    with SESSION.during("is_keying"):
        return [write(each) for each in [plan(change) for change in changes]]


def key(
    scene: bpy.types.Scene,
    character: Character,
    lines: Sequence[Line],
    options: Options,
    policy: WritePolicy,
) -> Take:
    return key_together([Change(scene, character, lines, Options(*options), policy)])[0]


def rekey(take: Take, options: Options | None = None, policy: WritePolicy | None = None) -> None:
    """Key the stored lines again, as a slider does."""
    character = takes.speaker(take.id_data, take.character)
    options = options or read_options(take.options)
    key(take.id_data, character, read_lines(take), options, policy or WritePolicy())


def play(
    scene: bpy.types.Scene,
    obj: bpy.types.Object,
    name: str,
    performance: Performance,
    start_frame: int,
    options: Options,
) -> list[str]:
    """Add a line that has no strip, such as a capture. Returns the notices."""
    seconds = np.array([0, performance.seconds])
    clock = Clock(start_frame + seconds * key_fps(scene), seconds)
    character, former = takes.speaker(scene, obj), takes.adopted(scene, obj)
    lines = read_lines(former) if former else []
    lines.append(Line(name, "", "", "", 0, clock, performance.to_bytes()))
    take = key(scene, character, lines, options, WritePolicy(refill=True, partial=True))
    return list(take.notices.splitlines())


def plan(change: Change) -> Planned:
    """Whatever can refuse does so here. Call it, and `write`, while the session `is_keying`."""
    scene, options, policy = change.scene, change.options, change.policy
    take = takes.choices(scene, change.character.root)
    if not policy.refit and take.lines and (name := moved_strip(take)) and awaits_update(take):
        raise LipwrightError(f'"{name}" has moved, and the keys with it. Click Update first.')
    sliders.readdress(scene)
    character, former = change.character.for_settings(options.settings), read_lines(take)
    heirs = {line.id: [Origin(line)] for line in former} | dict(change.origins)
    pairs = [(e.line, line) for line in change.lines for e in heirs.get(line.id, ())[:1]]
    policy = replace(policy, moves=moves(pairs, 2 * ease_frames(key_fps(scene))))
    stage, places = Stage(take, character, playing(change.lines), options), keyed_places(take)
    made_with, alive = stage.made_with(), stage.alive()
    window = _window(stage, former, change.lines, policy, made_with, alive)
    if window is not None and not all(allows_window(e, options.keying, policy) for e in places):
        window = None
    staged = stage.staged(window)
    for owner in {channel.owner for channel, _ in staged.tracks.channels}:
        overrides.check_editable(owner, character.root)
    writer = Writer(staged.tracks, options.keying, policy, character, places)
    is_due = window is not None and policy.only is not None
    basis = "" if is_due else json.dumps([made_with, alive.tolist()])
    surroundings = "" if is_due else staging.surroundings(take, options.keying.idle)
    change = replace(change, character=character, policy=policy)
    return Planned(change, former, staged, writer, basis, surroundings)


def write(planned: Planned) -> Take:
    change, staged = planned.change, planned.staged
    take = _write(planned)
    if not gaze.target_of(take):
        take.aimed_at = ""
    elif len(staged.frames) and (change.policy.refit or gaze.is_due(take)):
        gaze.aim(take, change.character, staged.frames, staged.head)
        _write(plan(Change(change.scene, change.character, read_lines(take), change.options)))
    SESSION.has_keyed = True
    return take


def check_removable(take: Take) -> None:
    read_lines(take)
    for owner, place in keyed_places(take).items():
        check_not_tweaked(owner)
        if place:
            place.check_version()


def clear(take: Take, keep_edits: bool) -> list[str]:
    """Remove its keys and lines, and keep its choices. Its polish waits on the shelf, if kept."""
    check_removable(take)
    relay = PolishRelay(read_lines(take), [], read_shelf(take), {}, refill=True)
    is_copy, left, locked = takes.other_scene(take.id_data, take.character), list[ActionRef](), 0
    for place in () if is_copy else filter(None, keyed_places(take).values()):
        if place.in_nla:
            count_from_zero(place)
        lifted, count = lift(place, WritePolicy(refill=True))
        for address, (polish, _) in lifted.items():
            relay(label(place.owner, address), polish, NOWHERE, False)
        left, locked = left + [place] * bool(count), locked + count
    shelf = relay.settled()[1] if keep_edits else []
    mark_words(take, [])
    store_lines(take, take.id_data, [], shelf)
    set_owners(take, left)
    for name in ("notices", "manner", "aimed_at", "left_alone", "basis", "script_seen"):
        take.property_unset(name)
    kept = f"Your edits are kept, and return if you generate this sound again: {_work(shelf)}."
    stays = f"Locked curves are left as they are: {locked}. Unlock and delete them by hand."
    return [kept] * bool(shelf) + [stays] * bool(locked)


def awaits_update(take: Take) -> bool:
    """Whether keys were dragged along with a strip.

    Until Update, they would all be taken for edits.
    """
    stretches = spans_of(staging.extents(take))
    return any(was_dragged(owner, stretches) for owner in owners(take))


def _window(
    stage: Stage,
    former: list[Line],
    lines: Sequence[Line],
    policy: WritePolicy,
    made_with: str,
    alive: Values,
) -> Values | None:
    """The frames to derive again, or None for all."""
    take, pace = stage.take, stage.pace
    if gaze.target_of(take) and (policy.refit or gaze.is_due(take)):
        return None
    if policy.only is not None:
        return windows.window_of(policy.only, alive, pace.step)
    with suppress(ValueError, TypeError):
        was_made_with, was_alive = json.loads(take.basis)
        if policy.partial and was_made_with == made_with and not any(e.damage for e in former):
            id_, unkeyed = take.get("unkeyed", ("", ""))
            keyed = [
                replace(e, corrections=corrections.from_json(unkeyed)) if e.id == id_ else e
                for e in former
            ]
            spans = windows.touched(keyed, lines, (spans_of(was_alive), alive), pace.fps)
            spans = np.concatenate([spans, policy.overwrite])
            if not len(spans) and not policy.refit:  # One frame stands for none.
                spans = alive[:1, [0, 0]]
            return windows.window_of(spans, alive, pace.step)
    return None


def _write(planned: Planned) -> Take:
    change, staged, writer = planned.change, planned.staged, planned.writer
    scene, root, (settings, keying) = change.scene, change.character.root, change.options
    take = takes.take_of(scene, root) or takes.choose(scene, root)
    if not planned.former:  # Such keys came with the character, and no line tells how to make them.
        for place in (e for e in passports.places_of(root) if e.owner not in owners(take)):
            place.make_own()
            place.disown()
    if take.character != root:
        takes.reroot(take, root)
    shelf = read_shelf(take) if change.shelf is None else change.shelf
    relabel = partial(relabelled, members=change.character.members)
    relay = PolishRelay(
        planned.former, change.lines, shelf, change.origins, change.policy.refill, relabel
    )
    places = writer.write(relay, relay.waiting)
    lines, shelf = relay.settled()
    store_lines(take, change.edit or edit_of(take), lines, shelf)
    write_options(take.options, settings, keying)
    set_owners(take, places)
    passports.stamp(take, places)
    mark_words(take, playing(lines) if keying.word_markers else [])
    take.pop("unkeyed", None)
    take.left_alone = " ".join(sorted(staged.left_alone))
    take.basis = "" if writer.is_unfinished else planned.basis
    take.surroundings = "" if writer.is_unfinished else planned.surroundings
    told = [notice for line in playing(lines) for notice in line.heard.notices]
    if staged.tracks.window is None and not staged.tracks.channels and staged.tracks.presence.any():
        told.append("No speech was heard, so nothing moves. Check that this is the right strip.")
    told += [*change.character.notices, *manners.notices(settings.direction), *staged.notices]
    take.notices = "\n".join(dict.fromkeys([*told, *writer.notices, *_waiting(lines, shelf)]))
    return take


def _waiting(lines: Sequence[Line], shelf: Sequence[Line]) -> list[str]:
    """Lists what is kept though it does not play."""
    told = []
    for line in lines:
        if line.parked:
            told.append(f'"{line.name}" {line.parked}, so its line is parked until it is back.')
            continue
        if count := count_work(replace(line, corrections=(), redos=())) if line.patches else 0:
            told.append(f'Edits of "{line.name}" that wait for its sound to play again: {count}.')
        for old in (each for each in shelf if each.id == line.id):
            told.append(
                f'These have no place in the new sound of "{line.name}", and are kept for when '
                f"their words return: {_listed(old)}."
            )
    return told


def _listed(line: Line) -> str:
    """List the work on a line, with times in the sound that it was done on."""
    start = line.start_seconds
    items = [f"{e.name} at {start + e.heard.start:.1f} s" for e in line.corrections]
    items += [f"the range redone at {each.start:.1f} s" for each in line.redos]
    items += [
        f"polish at {patch.clock.seconds_at(patch.polish.spans.min()):.1f} s"
        for patch in line.patches
    ]
    items = list(dict.fromkeys(items))
    return ", ".join(items[:_MOST_LISTED]) + " and more" * (len(items) > _MOST_LISTED)


def _work(lines: Sequence[Line]) -> int:
    return sum(map(count_work, lines))
