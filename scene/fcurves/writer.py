"""Keying a take's tracks around the animator's own keys: all of them, or those in a window."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.keys import (
    CONSTANT,
    INTERPOLATION,
    SAME_FRAME,
    SHAPE_WIDTH,
    TYPE,
    KeyRequest,
    Plan,
    around,
    at,
    cut,
    generated,
    make_keys,
    mend,
    merged,
    none,
    plan,
    played,
    revalued,
    within,
)
from ...motion.ownership import Polish, Record, Sorted, is_as_written
from ...motion.reduction import Values
from ...motion.spans import EVERYWHERE, NOWHERE, minus, overlap, united
from ...options.keying import Keying
from ..bake.tracks import Tracks
from ..characters import Character
from ..characters.controls import Property
from ..session import SESSION
from .acting import Acting, combined
from .actions import ActionRef, check_not_tweaked, find_place, new_place, places
from .channel import Address, Channel, Name
from .curves import (
    change_keys,
    is_cyclic,
    is_locked,
    move_keys,
    play,
    read_keys,
    read_shapes,
    rows_around,
    set_cyclic,
    write_keys,
)
from .edits import Relay, WritePolicy, fingerprint, label, lift, restore, sorted_keys, was_edited
from .layering import MOUTH_GROUPS, Layered, Layering
from .nla import count_from_zero, sum_from_zero

_SHARE_OF_TOLERANCE = 0.5
"""Many channels move the same lips, and their errors add up."""
_CLOSURE_TOLERANCE = 0.5
"""Where the lips are sealed, keys keep within this share of the usual tolerance."""
_DRAGGED_LEEWAY = 6
_NOTICES = {
    "kept": "Keys of yours kept within the speech: {}. Replace My Keys would overwrite them.",
    "doubled": "Speech is added to your own keys of the mouth: {}. Replace My Keys would take "
    "their place.",
    "hidden": "The active action hides {} of the Lip Sync strip's curves. Push it down, or Flatten "
    "to Action.",
    "hiding": "The lip sync hides {} curves of your NLA strips. Set Output to NLA to play both.",
    "locked": "Locked or sampled curves are left as they are: {}. Unlock them, or use Samples to "
    "Keys, to let speech move them.",
    "cycled": "Curves whose Cycles modifier is muted, so that speech does not loop: {}. Your cycle "
    "is keyed through the scene's frames until you remove the lip sync.",
}


@dataclass
class _Home:
    """Where an owner's keys will go, as it is before any is written."""

    place: ActionRef | None
    curves: dict[Address, bpy.types.FCurve] = field(default_factory=dict)
    records: dict[Address, Record] = field(default_factory=dict)
    carried: dict[Address, tuple[Polish, bool]] = field(default_factory=dict)
    """Polish from the place that the take has left."""


class _Found(NamedTuple):
    """What is found in one curve before it is written."""

    record: Record
    keys: Values
    rows: slice | None
    """Which of a plain curve's keys those are. Of any other, all are read."""
    sorted: Sorted
    dragged: bool
    spans: Values
    """Where the take is to play, in the window and outside it."""


class _Draft(NamedTuple):
    """One curve that has all but the take's new keys."""

    request: KeyRequest
    spans: Values
    own: Values
    """The animator's acting keys that stay as they are."""
    covered: Values
    stand_ins: Values
    polish: Polish


def allows_window(owner: Any, keying: Keying, policy: WritePolicy) -> bool:
    """Whether the keys outside a window can be trusted to stay as they are."""
    place = find_place(owner)
    if not place or place.stored.get("output") != keying.output:
        return False
    if was_edited(owner, thorough=bool(policy.moves)):
        return False
    curves, records = place.curves(), place.records(written=False)
    is_short = any(each.has_gaps or a not in curves for a, each in records.items())
    return not (any(each.was_cyclic for each in records.values()) or (is_short and policy.refill))


class Writer:
    def __init__(
        self,
        tracks: Tracks,
        keying: Keying,
        policy: WritePolicy,
        character: Character,
        former: dict[Any, ActionRef | None],
    ) -> None:
        """`former` has all that the take has keyed. Whatever can refuse does so here."""
        self._tracks, self._keying, self._policy, self._former = tracks, keying, policy, former
        self._layering, self._name = Layering(character, tracks, keying), character.root.name
        self._window = EVERYWHERE if tracks.window is None else tracks.window
        self._owners = list(dict.fromkeys([*former, *(each.owner for each, _ in tracks.channels)]))
        self._homes: dict[Any, _Home] = {}
        self._found: dict[Name, _Found] = {}
        self._spans: dict[tuple[bytes, bytes], Values] = {}
        """The spans are cached, since most curves have the same ones."""
        self._counts = dict.fromkeys(_NOTICES, 0)
        self.is_unfinished = False
        """Whether it has met new edits, which may matter outside its window."""
        for owner in self._owners:
            self._check(owner)

    def write(self, relay: Relay, waiting: set[str]) -> list[ActionRef]:
        """Key the tracks, and clear what else the take had keyed. Returns where its keys are now.

        `waiting` has the labels of the curves for which the relay holds polish.
        """
        self._relay, self._waiting = relay, waiting
        owners: dict[Any, dict[Address, Layered]] = {owner: {} for owner in self._owners}
        moving = {channel.name for channel, _ in self._tracks.channels}
        known = [(o, address) for o in self._owners for address in self._home(o).records]
        still = [self._still(o, a) for o, a in known if (o.session_uid, *a) not in moving]
        is_partial = self._tracks.window is not None
        layers = self._layering.layer(self._acting, still if is_partial else [])
        for channel in still:
            if channel.name not in layers:
                layers[channel.name] = self._layering.added(channel, None, self._acting(channel))
        for each in filter(self._is_keyed, layers.values()):
            owners.setdefault(each.channel.owner, {})[each.channel.address] = each
        for owner, own in owners.items():
            self._write_owner(owner, own)
        return list(filter(None, map(find_place, owners)))

    @property
    def notices(self) -> list[str]:
        return [_NOTICES[name].format(count) for name, count in self._counts.items() if count]

    def _check(self, owner: Any) -> None:
        check_not_tweaked(owner)
        if not (place := self._place(owner)):
            return
        place.check_version()
        if not place.is_played and not self._policy.refit:
            raise LipwrightError(
                f'The lip sync of "{self._name}" is in the action "{place.user.action.name}", '
                "which is not playing. Switch back to it, or click Update to move the lip sync."
            )
        if self._leaves(place) and place.is_shifted() and not self._policy.refit:
            raise LipwrightError(
                f'The Lip Sync strip of "{owner.name}" was moved or scaled in the NLA. Move '
                "the sound with it and click Update, or bake it with Blender's Bake Action."
            )
        if self._leaves(place) and any(
            is_locked(curve)
            for a, curve in place.curves().items()
            if a in place.plain_addresses()[0]
        ):
            raise LipwrightError(
                f'The lip sync of "{self._name}" has a locked curve, so it cannot move to another '
                "action. Unlock the curve first."
            )

    def _place(self, owner: Any) -> ActionRef | None:
        return find_place(owner) or self._former.get(owner)

    def _leaves(self, place: ActionRef) -> bool:
        return bool(place.stored.get("output") != self._keying.output or not place.is_played)

    def _home(self, owner: Any) -> _Home:
        if owner not in self._homes:
            home = self._homes[owner] = _Home(self._place(owner))
            if home.place and home.place.in_nla:
                count_from_zero(home.place)
            if home.place and self._leaves(home.place):
                home.carried, home.place = lift(home.place, self._policy)[0], None
            elif home.place:
                home.place.make_own()
            if not home.place and self._keying.output == "action" and owner.animation_data:
                home.place = ActionRef(owner, owner.animation_data)
            if home.place:
                home.curves, home.records = home.place.curves(), home.place.records()
        return self._homes[owner]

    def _still(self, owner: Any, address: Address) -> Channel:
        """A channel that the take has keyed, and that these frames do not move."""
        home = self._home(owner)
        record, curve = home.records[address], home.curves.get(address)
        group = curve.group.name if curve and curve.group else ""
        is_held = len(record.written) > 0 and record.written[0, INTERPOLATION] == CONSTANT
        stepped = bool(is_held and group == "Mouth" and self._layering.is_drawn)
        values = np.zeros(0, np.float32)
        return Channel(owner, *address, values, group, record.rest, record.tolerance, stepped)

    def _is_keyed(self, layered: Layered) -> bool:
        """Polish needs the take's keys around it, or its last value would hold through silence."""
        channel, found = layered.channel, self._found[layered.channel.name]
        if not len(found.spans) or layered.acting.is_locked:
            return False
        if self._tracks.window is not None and channel.address in self._home(channel.owner).records:
            return True
        return layered.moves or (len(found.sorted.polish.keys) > 0 and not channel.stepped)

    def _acting(self, channel: Channel) -> Acting:
        owner, address, frames = channel.owner, channel.address, self._tracks.frames
        home, beside = self._home(owner), None
        curve, record = home.curves.get(address), home.records.get(address)
        in_nla = home.place.in_nla if home.place else self._keying.output == "nla"
        if in_nla:
            beside = combined(owner, home.place, address, frames, channel.rest)
        is_expression = self._layering.is_expression(channel)
        if not record:
            unkeyed = not curve and beside is None and Property.at(owner, *address)
            static = float(unkeyed.value) if unkeyed else channel.rest
            record = Record(static, pose=static - channel.rest if static else 0.0)
        new_keys = self._keying.new_keys
        if in_nla or channel.stepped or (new_keys == "automatic" and not is_expression):
            new_keys = "polish"
        if new_keys != record.new_keys:
            record = replace(record, new_keys=new_keys)
        found = self._found[channel.name] = self._find(channel, curve, record)
        record, acting, beside = (
            found.record,
            found.sorted.acting,
            0 * frames if beside is None else beside,
        )
        if curve and is_locked(curve):
            self._counts["locked"] += 1
            return Acting(play(curve, frames), beside, none(3), is_locked=True)
        if curve and record.was_cyclic:
            set_cyclic(curve, True)
        if curve and len(acting):
            under = play(curve, frames, acting)
            for span in found.spans[:, None] if len(record.replaced) else ():
                if within(record.replaced[:, 0], span).any() > within(acting[:, 0], span).any():
                    under[within(frames, span)] = channel.rest
        else:
            # A mouth that is not keyed is often still where some deleted key left it.
            is_pose = is_expression or channel.group not in MOUTH_GROUPS
            under = np.full_like(frames, channel.rest + record.pose * is_pose)
        marks = np.full((len(acting), 3), np.nan)
        marks[:, 0], marks[:, 1] = acting[:, 0], found.sorted.is_posed
        if self._tracks.window is not None and len(record.held):
            marks[:, 2] = np.interp(acting[:, 0], *record.held.T)
        return Acting(under, beside, marks)

    def _find(self, channel: Channel, curve: bpy.types.FCurve | None, record: Record) -> _Found:
        spans, window = self._tracks.of(channel)[0].spans, self._tracks.window
        if window is not None:
            if (key := (spans.tobytes(), record.spans.tobytes())) not in self._spans:
                self._spans[key] = united(overlap(spans, window), minus(record.spans, window))
            spans = self._spans[key]
        if curve and record.is_plain and len(curve.keyframe_points) == len(record.written):
            rows = rows_around(
                record.written[:, 0], EVERYWHERE if self._is_awaited(channel) else self._window
            )
            if is_as_written(shapes := read_shapes(curve, rows), record.written[rows]):
                keys = generated(shapes)
                found = Sorted(keys[:0], np.zeros(0, np.bool_), Polish(), keys)
                return _Found(record, keys, rows, found, False, spans)
            self.is_unfinished = window is not None
        keys = read_keys(curve)
        policy = self._policy if curve else replace(self._policy, refill=True)
        found, dragged = sorted_keys(keys, record, policy)
        doomed = within(found.acting[:, 0], spans) & within(found.acting[:, 0], policy.overwrite)
        record = replace(record, replaced=around(found.acting[doomed], record.replaced))
        found = found._replace(acting=found.acting[~doomed], is_posed=found.is_posed[~doomed])
        return _Found(record, keys, None, found, dragged, spans)

    def _write_owner(self, owner: Any, layers: dict[Address, Layered]) -> None:
        home, place = self._home(owner), find_place(owner)
        for address in home.carried.keys() - layers.keys():
            self._hand_on(owner, address, *home.carried[address], NOWHERE)
        if not place and not layers:
            return
        is_new, records = place is None, home.records
        place = place or new_place(owner, self._keying.output, self._name)
        curves, others = place.curves(), [each for each in places(owner) if each != place]
        elsewhere = {address for each in others if each.is_heard for address in each.curves()}
        if place.in_nla:
            above = (each for each in others if each.replaces and not each.in_nla)
            self._counts["hidden"] += sum(len(e.curves().keys() & layers.keys()) for e in above)
        elif below := (elsewhere & layers.keys()) - (curves.keys() - records.keys()):
            # An active action hides NLA strips: worth it for the mouth, not for a blink or a nod.
            spared = {each for each in below if layers[each].channel.group not in MOUTH_GROUPS}
            layers = {each: layers[each] for each in layers if each not in spared}
            self._counts["hiding"] += len(below - spared)
        drafts, before, settled = {}, dict(records), SESSION.cache("settled curves")
        digests = {
            address: self._digest(curves.get(address), each) for address, each in layers.items()
        }
        for address in dict.fromkeys([*layers, *records]):
            curve = curves.get(address)
            if address in layers and digests[address] == settled.get(
                layers[address].channel.name, 0
            ):
                continue
            if address in layers and (curve or address not in records or self._policy.refill):
                if quick := curve and self._retouched(curve, layers[address]):
                    records[address] = quick
                else:
                    drafts[address] = self._draft(curve, layers[address])
            elif address not in layers and not is_locked(curve):
                found = self._found[(owner.session_uid, *address)]
                self._hand_on(owner, address, found.sorted.polish, found.dragged, NOWHERE)
                restore(place, address, curve, found.record, found.sorted.acting)
                del records[address]
        made = make_keys([each.request for each in drafts.values()])
        for (address, draft), keys in zip(drafts.items(), made, strict=True):
            curve, layered = curves.get(address), layers[address]
            records[address] = self._write_curve(place, curve, layered, draft, keys)
        if is_new or self._policy.refit:
            place.fit()
        same = {address for address, each in records.items() if before.get(address) is each}
        settled |= {layers[a].channel.name: digests[a] or 0 for a in same & layers.keys()}
        place.store(records, same)
        if records:
            place = sum_from_zero(place)
            place.stored["seen"] = fingerprint(place)

    def _digest(self, curve: bpy.types.FCurve | None, layered: Layered) -> int | None:
        """Of all that decides a plain curve's keys. A slider leaves most curves as they are, and
        one that was left so is not worked out again until this changes.
        """
        channel, tracks = layered.channel, self._tracks
        record, _, rows, _, _, spans = self._found[channel.name]
        if not rows or self._is_awaited(channel) or record.was_cyclic or is_cyclic(curve):
            return None
        part, policy = tracks.of(channel)[0], self._policy
        how = self._keying.keys, self._keying.key_tolerance, channel.tolerance, channel.stepped
        digest = hash((*how, record.new_keys, policy.sparing, policy.only is None))
        arrays = layered.values, part.frames, part.closure, self._window, spans, record.spans
        return hash((digest, *(each.tobytes() for each in (*arrays, record.written[rows]))))

    def _hand_on(
        self, owner: Any, address: Address, polish: Polish, dragged: bool, spans: Values
    ) -> Polish:
        """The polish that is to play on a curve which is keyed in these spans."""
        if not (len(polish.spans) or self._waiting):
            return polish
        polish = self._relay(label(owner, address), polish, spans, dragged)
        # The take's own key must end each span, or the mouth would not return to rest.
        ends = spans.reshape(-1, 1)[~at(spans.ravel(), polish.edits[:, 0])]
        polish = polish.outside(np.add(ends[within(ends[:, 0], polish.spans)], [-0.4, 0.4]))
        return Polish() if self._policy.overwrite is EVERYWHERE else polish

    def _retouched(self, curve: bpy.types.FCurve, layered: Layered) -> Record | None:
        """A plain curve whose keys can stay on their frames, as most can. None for any other.

        A correction leaves it as it is. Under a slider that is still being dragged, its keys get
        new values, and may stray further until all the frames follow.
        """
        channel, window, is_dragged = (
            layered.channel,
            self._tracks.window,
            self._policy.only is not None,
        )
        record, keys, rows, _, _, spans = self._found[channel.name]
        is_sparse = self._keying.keys == "sparse" and not channel.stepped
        if not (rows and is_sparse and (is_dragged or self._policy.sparing)) or window is None:
            return None
        if not np.array_equal(spans, record.spans) or self._is_awaited(channel):
            return None
        part, own_rows = self._tracks.of(channel)
        frames, values = part.frames, layered.values[own_rows]
        after = revalued(keys, frames, values, window) if is_dragged else keys
        inside = slice(*frames.searchsorted(window[0]))
        error = np.abs(played(after, frames[inside])[0] - values[inside])
        if (
            error
            > self._tolerance(channel, part.closure[inside])
            * (_DRAGGED_LEEWAY if is_dragged else 1.01)
        ).any():
            return None
        if np.array_equal(after, keys):
            return record
        move_keys(curve, keys, after, rows.start)
        written = record.written.copy()
        written[rows] = after[:, :SHAPE_WIDTH]
        return replace(record, written=written)

    def _is_awaited(self, channel: Channel) -> bool:
        return bool(self._waiting) and label(channel.owner, channel.address) in self._waiting

    def _tolerance(self, channel: Channel, closure: Values) -> Values:
        tolerance = _SHARE_OF_TOLERANCE * channel.tolerance * self._keying.key_tolerance
        return tolerance * (1 - (1 - _CLOSURE_TOLERANCE) * closure)

    def _draft(self, curve: bpy.types.FCurve | None, layered: Layered) -> _Draft:
        channel, address = layered.channel, layered.channel.address
        *_, (acting, is_posed, polish, ours), dragged, spans = self._found[channel.name]
        part, own_rows = self._tracks.of(channel)
        frames, ends, closure = part.frames, part.ends, part.closure
        values, under = layered.values[own_rows], layered.acting.under[own_rows]
        if curve and is_cyclic(curve) and len(acting):
            every = np.union1d(frames, self._tracks.through_scene)
            spoken, under = at(every, frames), play(curve, every, acting)
            values, closure = _placed(values, spoken, under), _placed(closure, spoken, 0 * every)
            frames, spans, ends = every, every[None, [0, -1]], at(every, every[[0, -1]])
        # A drawing of theirs shows in place of ours. Other keys get the speech added.
        is_covered = within(acting[:, 0], spans) & ~is_posed & (not channel.stepped)
        own, covered = acting[~is_covered], acting[is_covered]
        polish, dragged = self._home(channel.owner).carried.get(address, (polish, dragged))
        polish = self._hand_on(channel.owner, address, polish, dragged, spans)
        # Blender would merge two keys on one frame.
        if len(own):
            polish.keys[at(polish.keys[:, 0], own[:, 0]), :6:2] += 3 * SAME_FRAME
        theirs, step = around(own, polish.keys), self._tracks.step
        stand_ins = 1 + step * np.ceil((covered[:, 0] - 1) / step - 0.5)
        wanted = plan(
            frames,
            values,
            free=~within(frames, polish.spans) & ~within(frames, own[:, :1] + [-0.47, 0.47]),
            ends=ends,
            end_slope=np.gradient(under, frames) if len(acting) and len(frames) > 1 else 0 * frames,
            tolerance=self._tolerance(channel, closure),
        )
        wanted = wanted._replace(fixed=wanted.fixed | at(frames, stand_ins))
        held = channel.stepped or self._keying.keys == "on-twos"
        ours = ours[~within(ours[:, 0], polish.spans)]
        request = self._request(wanted, ours, theirs[:, 0], spans, held)
        return _Draft(request, spans, own, covered, stand_ins, polish)

    def _write_curve(
        self,
        place: ActionRef,
        curve: bpy.types.FCurve | None,
        layered: Layered,
        draft: _Draft,
        keys: Values,
    ) -> Record:
        channel, address = layered.channel, layered.channel.address
        record, before, rows, (acting, *_), *_ = self._found[channel.name]
        request, spans, own, covered, stand_ins, polish = draft
        theirs, was_cyclic = around(own, polish.keys), is_cyclic(curve)
        _join(keys, acting, spans, request.held)
        shown = np.searchsorted(keys[:, 0], stand_ins)[is_shown := at(stand_ins, keys[:, 0])]
        keys[shown, TYPE] = covered[is_shown, TYPE]
        after, edits = merged(theirs, keys).astype(np.float32).astype(np.float64), polish.edits
        is_plain = not (len(acting) or len(polish.spans) or len(record.replaced))
        is_same = np.array_equal(after, before)
        if not curve:
            write_keys(place.add_curve(address, channel.group), after)
        elif not is_same:
            change_keys(curve, before, after, rows.start if rows else 0)
            if not (is_plain and rows):
                curve.update()
        if curve and was_cyclic:
            set_cyclic(curve, False)
        is_speech = channel.group in MOUTH_GROUPS and not self._layering.is_expression(channel)
        self._counts["kept"] += len(edits) + channel.stepped * int(within(own[:, 0], spans).sum())
        self._counts["doubled"] += len(covered) * is_speech
        self._counts["cycled"] += was_cyclic
        if is_same and rows and np.array_equal(spans, record.spans):
            return record
        written: Any = merged(polish.written, keys[:, :SHAPE_WIDTH]).astype(np.float32)
        if rows:
            written = np.concatenate(
                [record.written[: rows.start], written, record.written[rows.stop :]]
            )
        intact = np.concatenate([keys[:, 0], polish.keys[~polish.is_edit, 0]])
        return replace(
            record,
            tolerance=channel.tolerance,
            is_plain=is_plain,
            has_gaps=not at(polish.written[:, 0], polish.keys[:, 0]).all(),
            was_cyclic=was_cyclic,
            written=written,
            spans=np.concatenate([spans, minus(polish.spans, spans)])
            if len(polish.spans)
            else spans,
            acted=own[:, :1],
            polished=edits[:, :1],
            covered=covered,
            stand_ins=np.where(at(stand_ins, intact), stand_ins, np.nan)[:, None],
            held=layered.held,
        )

    def _request(
        self, wanted: Plan, ours: Values, theirs: Values, spans: Values, held: bool
    ) -> KeyRequest:
        """For the take's keys: new ones in the window, and those of `ours` that lie outside it."""
        kept, sparse = ours[:0], self._keying.keys == "sparse" and not held
        if (window := self._tracks.window) is not None:
            wanted = cut(wanted, window, ours, theirs, spans)
            reached = np.concatenate([window[0], wanted.frames])
            is_inside = within(ours[:, 0], np.array([[reached.min(), reached.max()]]))
            ours, kept = ours[is_inside], ours[~is_inside]
            theirs = np.concatenate([theirs, kept[:, 0]])
        if self._policy.sparing and sparse and len(ours) and len(wanted.frames):
            request = mend(wanted, ours, theirs)
            return request._replace(kept=merged(kept, request.kept))
        return KeyRequest(wanted, sparse, held, theirs, kept)


def _placed(values: Values, where: Any, others: Values) -> Values:
    whole = others.copy()
    whole[where] = values
    return whole


def _join(keys: Values, acting: Values, spans: Values, held: bool) -> None:
    """After a line, go on to the animator's next key as the curve did: stepped,
    straight or curved.
    """
    if len(acting) and not held:
        last = at(keys[:, 0], spans[:, 1]) & (keys[:, 0] >= acting[0, 0])
        before = np.searchsorted(acting[:, 0], keys[last, 0], "right") - 1
        keys[last, INTERPOLATION] = acting[before, INTERPOLATION]
