"""Telling a take's keys from the animator's.

Theirs are of two kinds. Speech is added to acting, which stays on its frames. Polish takes the
place of speech, and goes with the strip.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .keys import (
    ALIGNED,
    AUTO_CLAMPED,
    BEZIER,
    CONSTANT,
    GENERATED,
    HANDLES,
    INTERPOLATION,
    KEYFRAME,
    SAME_FRAME,
    SHAPE_WIDTH,
    TYPE,
    WIDTH,
    XS,
    around,
    at,
    merged,
    none,
    widened,
    within,
)
from .reduction import Mask, Values
from .spans import minus, overlap

Rows = NDArray[np.intp]


class Move(NamedTuple):
    """A strip that played from `first` to `last` has been slid or stretched."""

    first: float
    last: float
    frames: Values
    by: Values
    """How much later each of the `frames` now plays."""


def everything_by(frames: float) -> Move:
    return Move(-np.inf, np.inf, np.zeros(1), np.full(1, frames))


@dataclass(frozen=True, eq=False)
class Record:
    """What a take remembers of one curve."""

    static: float
    """The property's value before the take keyed it."""
    pose: float = 0.0
    """How far from rest the animator had put it then, with no key."""
    new_keys: str = "polish"
    """What a key that is seen for the first time is: "polish", "acting", or "automatic", which is
    acting unless a run of the take's keys was only changed."""
    tolerance: float = 0.005
    is_plain: bool = False
    """The curve was left with the `written` keys, and with nothing of the animator's."""
    has_gaps: bool = False
    """Whether keys that the animator had deleted were left out."""
    was_cyclic: bool = False
    """Whether its Cycles modifier was muted. The take's keys then play the cycle in its place."""
    written: Values = field(default_factory=lambda: none(SHAPE_WIDTH))
    spans: Values = field(default_factory=lambda: none(2))
    """Where the take plays."""
    acted: Values = field(default_factory=lambda: none(1))
    """The frames of the animator's acting keys that are in the curve."""
    polished: Values = field(default_factory=lambda: none(1))
    covered: Values = field(default_factory=lambda: none(WIDTH))
    """Acting keys that speech was added to, as they were."""
    stand_ins: Values = field(default_factory=lambda: none(1))
    """For each of those keys, the frame of the take's key that shows the sum, or NaN."""
    replaced: Values = field(default_factory=lambda: none(WIDTH))
    """Keys that the animator asked to have replaced. Removing the take restores them."""
    held: Values = field(default_factory=lambda: none(2))
    """The frame of each acting key that was set with speech showing, and the usual speech there."""

    @property
    def rest(self) -> float:
        return self.static - self.pose

    @property
    def is_acted(self) -> bool:
        return bool(len(self.acted) or len(self.covered))


@dataclass(frozen=True, eq=False)
class Polish:
    """The animator's edits of a take, with the take's key on each side, which holds their shape."""

    keys: Values = field(default_factory=lambda: none(WIDTH))
    spans: Values = field(default_factory=lambda: none(2))
    written: Values = field(default_factory=lambda: none(SHAPE_WIDTH))
    """The take's keys in these spans as it wrote them, so that the edits stay known as such."""

    @property
    def is_edit(self) -> Mask:
        return _match(self.keys, self.written) < 0

    @property
    def edits(self) -> Values:
        return self.keys[self.is_edit] if len(self.keys) else self.keys

    @classmethod
    def joined(cls, parts: Sequence["Polish"]) -> "Polish":
        """Where two have a key on one frame, an edit is kept before a key of the take's."""
        if len(parts) < 2:
            return parts[0] if parts else cls()
        keys, written = none(WIDTH), none(SHAPE_WIDTH)
        for each in parts:
            keys = around(keys, each.edits)
        for each in parts:
            is_lost = at(each.written[:, 0], keys[:, 0]) & ~at(each.written[:, 0], each.edits[:, 0])
            keys, written = around(keys, each.keys), around(written, each.written[~is_lost])
        return cls(keys, np.concatenate([each.spans for each in parts]), written)

    def inside(self, spans: Values) -> "Polish":
        return self._with(overlap(self.spans, spans), spans, True)

    def outside(self, spans: Values) -> "Polish":
        return self._with(minus(self.spans, spans), spans, False)

    def _with(self, own: Values, spans: Values, is_inside: bool) -> "Polish":
        keys, written = (e[within(e[:, 0], spans) == is_inside] for e in (self.keys, self.written))
        return Polish(keys, own, written)

    def pruned(self, refill: bool) -> "Polish":
        """Drop the spans that hold no edit.

        A deleted key counts as an edit, unless it is to be refilled.
        """
        gone = self.written[~at(self.written[:, 0], self.keys[:, 0]) & (not refill), 0]
        marks = np.sort(np.r_[self.edits[:, 0], gone])
        first, end = marks.searchsorted(np.add(self.spans, [-SAME_FRAME, SAME_FRAME])).T
        return self._with(self.spans[first < end], self.spans[first < end], True)

    def moved(self, move: Move) -> "Polish":
        """Move it by whole frames, unless that would put two keys on one."""
        if not move.by.any():
            return self
        frames = np.unique(np.r_[self.keys[:, 0], self.written[:, 0]])
        by = np.interp(frames, move.frames, move.by)
        is_tight = np.diff(frames + np.floor(by + 0.5)) < np.minimum(np.diff(frames), 0.5) - 1e-6
        moves, whole = [move._replace(first=-np.inf, last=np.inf)], not is_tight.any()
        keys, written = (_moved(each, moves, whole) for each in (self.keys, self.written))
        return Polish(keys, _moved_spans(self.spans, moves, whole), written)


class Sorted(NamedTuple):
    acting: Values
    is_posed: Mask
    """Which acting keys were set with the speech showing, and so hold it already."""
    polish: Polish
    ours: Values
    """The take's keys outside the polish."""


def is_as_written(keys: Values, written: Values) -> bool:
    if not np.array_equal(keys[:, :2], written[:, :2]):
        return False
    is_same = np.abs(keys[:, :SHAPE_WIDTH] - written).max(initial=0) < 1e-5
    return bool(is_same or (_match(keys, written) >= 0).all())


def sort_out(keys: Values, record: Record, overwrite: Values, refill: bool) -> Sorted:
    """Polish is given up in the spans `overwrite`.

    A key that was deleted is polish too, unless the take is to `refill`.
    """
    if not len(record.written) and not len(record.spans):
        return Sorted(keys, np.zeros(len(keys), np.bool_), Polish(), none(WIDTH))
    if is_as_written(keys, record.written):  # Most are, and a slider has to be quick.
        return Sorted(record.covered, np.zeros(len(record.covered), np.bool_), Polish(), keys)
    keys, frames, match = keys.copy(), keys[:, 0], _match(keys, record.written)
    covered, carried, dropped = _covered(keys, match >= 0, record)
    theirs = (match < 0) & ~carried
    keys[theirs & (keys[:, TYPE] == GENERATED), TYPE] = KEYFRAME
    acts, jostled = _acting(keys, theirs, dropped, record)
    ours = (match >= 0) | jostled
    marks = frames[theirs & ~acts & ~jostled]
    if not refill:
        gone = np.delete(record.written[:, 0], match[match >= 0])
        marks = np.r_[marks, gone[~at(gone, np.r_[frames[acts | ours | carried], dropped])]]
    marks = marks[~within(marks, overwrite)]
    polish = Polish()
    if len(marks):
        spans = _fenced(marks, frames[ours], record.spans)
        inside = within(frames, spans)
        written = record.written[within(record.written[:, 0], spans)]
        written = written[~at(written[:, 0], frames[jostled])]
        written = merged(written, keys[jostled & inside, :SHAPE_WIDTH])
        polish = Polish(keys[~acts & ~carried & inside], spans, written)
        ours &= ~inside
    acting = merged(keys[acts], covered[~at(covered[:, 0], frames[acts])])
    is_posed = at(acting[:, 0], frames[acts]) & within(acting[:, 0], record.spans)
    return Sorted(acting, is_posed, polish, keys[ours])


def count_intact(keys: Values, record: Record) -> int:
    """How many of them are as the take wrote them."""
    return int(np.sum(_match(keys, record.written) >= 0))


def displaced(keys: Values, record: Record) -> tuple[Values, int]:
    """The frames of the take's keys that are not as written, and how many have turned up changed.

    Those stop counting once they have been sorted out as the animator's.
    """
    match = _match(keys, record.written)
    lost = np.delete(record.written[:, 0], match[match >= 0])
    return lost, int(np.sum((match < 0) & (keys[:, TYPE] == GENERATED)))


def _covered(keys: Values, ours: Mask, record: Record) -> tuple[Values, Mask, Values]:
    """The covered keys as they are now: each goes where its stand-in was dragged, or with it.

    Also which `keys` are stand-ins that were dragged, and the frames of all that are not in place.
    """
    covered, stand_ins = record.covered.copy(), record.stand_ins[:, 0]
    kept = np.isnan(stand_ins) | at(stand_ins, keys[ours, 0])
    lost, carried = stand_ins[~kept], np.zeros_like(ours)
    strange = ~ours & ~at(keys[:, 0], np.r_[record.acted[:, 0], record.polished[:, 0]])
    for row in np.flatnonzero(~kept) if strange.any() else ():
        _, value = record.written[np.abs(record.written[:, 0] - stand_ins[row]).argmin(), :2]
        alike = np.flatnonzero(strange & ~carried & (np.abs(keys[:, 1] - value) < 1e-6))
        if len(alike):  # Keys that are dragged together keep their order.
            covered[row, XS] += keys[alike[0], 0] - stand_ins[row]
            kept[row] = carried[alike[0]] = True
    return merged(covered[kept]), carried, lost


def _acting(keys: Values, theirs: Mask, dropped: Values, record: Record) -> tuple[Mask, Mask]:
    """Which of their keys are acting, and which only seem theirs because one was set beside them.

    Blender gives a key that is set among ours handles to suit ours, and shortens those beside it.
    """
    frames, new_keys = keys[:, 0], record.new_keys
    acts = theirs & (at(frames, record.acted[:, 0]) | ~within(frames, record.spans))
    new = theirs & ~acts & ~at(frames, record.polished[:, 0])
    if not new.any():
        return acts, new
    in_place = new & (_match(keys, record.written, 2) >= 0)
    new &= ~in_place
    was_dragged = not at(record.acted[:, 0], frames).all()
    if new_keys == "automatic":
        has_grown = new.sum() > np.sum(~at(record.written[:, 0], frames[~theirs | in_place]))
        new_keys = "acting" if has_grown or not (new[1:] & new[:-1]).any() else "polish"
    fresh = new if new_keys == "acting" or was_dragged else new & at(frames, dropped)
    acts |= fresh
    if not was_dragged:
        keys[np.ix_(fresh & (keys[:, HANDLES] == ALIGNED).all(axis=1), HANDLES)] = AUTO_CLAMPED
        if len(record.written) and (record.written[:, INTERPOLATION] == CONSTANT).all():
            keys[fresh, INTERPOLATION] = BEZIER
    return acts, in_place & widened(acts | new)


def _fenced(marks: Values, ours: Values, played: Values) -> Values:
    """The spans from the take's key before each mark to the one after it."""
    fences = np.unique(np.r_[ours, played.ravel(), marks.min(), marks.max()])
    first = fences[(np.searchsorted(fences, marks) - 1).clip(0)]
    last = fences[np.searchsorted(fences, marks, "right").clip(max=len(fences) - 1)]
    # No span reaches across the pause between two lines.
    ends = [np.where(within((end + marks) / 2, played), end, marks) for end in (first, last)]
    return np.unique(np.column_stack(ends), axis=0)


def _match(keys: Values, written: Values, width: int = SHAPE_WIDTH) -> Rows:
    """For each key, which of `written` it is, unchanged in its first columns, or -1."""
    if not len(written):
        return np.full(len(keys), -1)
    index = np.searchsorted(written[:, 0], keys[:, 0] - SAME_FRAME).clip(max=len(written) - 1)
    was = written[index]
    # Blender aligns handles again in single precision at every edit, which nudges them.
    leeway = np.full(was.shape, 1e-5)
    leeway[:, XS] = SAME_FRAME + 1e-6 * np.abs(was[:, :1])
    leeway[:, [3, 5]] += 2 * leeway[:, :1] * np.abs(was[:, [3, 5]] - was[:, 1:2])
    same = (np.abs(keys[:, :SHAPE_WIDTH] - was) <= leeway)[:, :width].all(axis=1)
    return np.where(same, index, -1)


def as_dragged(keys: Values, record: Record, moves: Sequence[Move]) -> tuple[Record, bool]:
    """The animator may have moved the keys with their strips already. Returns whether they have."""
    if not moves or is_as_written(keys, record.written):
        return record, False
    slides = sorted({move.by[0] for move in moves if move.by[0] and not np.ptp(move.by)})
    slid = [_followed(record, [everything_by(frames)]) for frames in slides]
    best = max([record, _followed(record, moves), *slid], key=partial(count_intact, keys))
    written = best.written
    # Their selection may have taken some keys from between the lines along.
    for frames, each in zip(slides, slid, strict=True):
        taken = keys[(_match(keys, written) < 0) & (_match(keys, each.written) >= 0)]
        left = at(written[:, 0], taken[:, 0] - frames) & ~at(written[:, 0], keys[:, 0])
        written = around(taken[:, :SHAPE_WIDTH], written[~left])
    return replace(best, written=written), best is not record


def _followed(record: Record, moves: Sequence[Move]) -> Record:
    """The record as it would be if all its keys had moved with their strips."""
    covered = record.covered.copy()
    covered[:, XS] += _offsets(covered[:, 0], moves)[:, None]
    polished, stand_ins = (
        each + _offsets(each[:, 0], moves)[:, None] for each in (record.polished, record.stand_ins)
    )
    written, spans = _moved(record.written, moves), _moved_spans(record.spans, moves)
    return replace(
        record,
        written=written,
        spans=spans,
        polished=polished,
        covered=covered,
        stand_ins=stand_ins,
    )


def _offsets(
    frames: Values, moves: Sequence[Move], holders: Values | None = None, whole: bool = True
) -> Values:
    """How far each frame goes, with the strip that it was in, or that its holder was."""
    offsets, holders = np.zeros_like(frames), frames if holders is None else holders
    for move in reversed(moves):  # The first that holds a frame wins.
        held = (holders >= move.first) & (holders <= move.last)
        by = np.interp(frames[held], move.frames, move.by)
        offsets[held] = np.floor(by + 0.5) if whole else by
    return offsets


def _moved(keys: Values, moves: Sequence[Move], whole: bool = True) -> Values:
    keys, frames = keys.astype(np.float64), keys[:, 0].astype(np.float64)
    before, now, after = (_offsets(frames + side, moves, frames, whole) for side in (-4, 0, 4))
    stretch = (1 + (after - before) / 8)[:, None]
    keys[:, XS] = (frames + now)[:, None] + stretch * (keys[:, XS] - frames[:, None])
    return merged(keys)


def _moved_spans(spans: Values, moves: Sequence[Move], whole: bool = True) -> Values:
    middles = spans.mean(axis=1)
    return spans + np.column_stack([_offsets(end, moves, middles, whole) for end in spans.T])
