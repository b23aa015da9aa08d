"""Finding the moments of one recording of a line in another, so that work on it carries over."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from .corrections import Correction, Retiming, find
from .performance import Performance
from .phones import PHONES, SILENCE, VOWELS, Span
from .visemes import viseme_spans

_LOOKS = np.array([viseme_spans([Span(0, 1, name)])[0].name for name in PHONES])
_KINDS = np.array([(name in VOWELS) + 2 * (name == SILENCE) for name in PHONES])
_SWAP_COSTS = np.select(
    [np.eye(len(PHONES), dtype=bool), _LOOKS[:, None] == _LOOKS, _KINDS[:, None] == _KINDS],
    [0, 2, 6],
    12,
)
_SKIP_COSTS = np.where(_KINDS == 2, 2, 5)
_BAND = 400
"""How many phones one recording may be ahead of the other."""
_NEIGHBOURS, _LEAST_ALIKE = 4, 0.55
"""A pair counts if this share of the phones within so many of it look like their counterparts."""
_LEAST_SCORE, _SCORE_PER_PHONE = 14, 0.8
"""Of a run of pairs: 2 for the same phone, 1 for one that looks alike, and -1 for any other or for
one that is skipped. A short line needs less."""


def time_map(old: Performance, new: Performance) -> Retiming:
    """Seconds of `old`, and the same moments of `new`. Both rise strictly."""
    return _time_map(_counterparts(old.phones, new.phones), old, new)


def carried(
    corrections: Sequence[Correction], old: Performance, new: Performance
) -> tuple[list[Correction], list[Correction]]:
    """The corrections of `old` as they fit `new`, and those whose phones are no longer said."""
    pairs = _counterparts(old.phones, new.phones)
    moments, kept, lost = _time_map(pairs, old, new), [], []
    for each in corrections:
        was = find(old.phones, each.heard) or each.heard
        now = pairs.get(was)
        if each.is_event:
            (now,) = moments.spans([was])
            same = [span for span in new.events if span.start < now.end and now.start < span.end]
            now = same[0] if same and was.name else now if each.strength else None
        elif not now and _is_amid(was, pairs) and not each.heard.name:
            (now,) = moments.spans([was])
        if not now or now.end <= now.start:
            lost.append(each)
            continue
        start = None if each.start is None else each.start + now.start - was.start
        end = None if each.end is None else each.end + now.end - was.end
        # Where only the strength or the time was corrected, the name is the new recording's.
        name = (now.name or each.name) if each.name == was.name else each.name
        kept.append(Correction(now, name, each.strength, start, end))
    return kept, lost


def _is_amid(span: Span, pairs: dict[Span, Span]) -> bool:
    return any(each.start - 0.1 < span.end and span.start < each.end + 0.1 for each in pairs)


def _time_map(pairs: dict[Span, Span], old: Performance, new: Performance) -> Retiming:
    edges = [(was[n], now[n]) for was, now in pairs.items() for n in (0, 1)]
    moments = np.array([(0, 0), *edges], np.float64)
    moments = moments[np.r_[True, (np.diff(moments, axis=0) > 1e-6).all(axis=1)]]
    # What follows the last phone that they share keeps its own pace.
    return Retiming(*np.vstack([moments, moments[-1] + max(old.seconds, new.seconds) + 1]).T)


def _counterparts(old: Sequence[Span], new: Sequence[Span]) -> dict[Span, Span]:
    was, now = (np.array([PHONES.index(span.name) for span in each], int) for each in (old, new))
    pairs = _align(was, now) if len(was) and len(now) else []
    alike, speech = np.zeros(len(was)), (_KINDS[was] != 2).astype(float)
    for one, other in pairs:
        alike[one] = speech[one] * (_LOOKS[was[one]] == _LOOKS[now[other]])

    def is_trusted(one: int) -> bool:
        near = slice(max(0, one - _NEIGHBOURS), one + _NEIGHBOURS + 1)
        return bool(alike[near].sum() >= _LEAST_ALIKE * max(speech[near].sum(), 1))

    found = compress(pairs, _are_no_chance(was, now, pairs)) if pairs else ()
    return {old[one]: new[other] for one, other in found if is_trusted(one)}


def _are_no_chance(
    was: NDArray[np.intp], now: NDArray[np.intp], pairs: list[tuple[int, int]]
) -> NDArray[np.bool_]:
    """Whether the best run through each pair scores enough. Any two lines share a few phones."""
    ones, others = np.array(pairs).T
    alike = np.where(_LOOKS[was[ones]] == _LOOKS[now[others]], 1 + (was[ones] == now[others]), -1)
    gains = alike * (_KINDS[was[ones]] != 2)
    spoken = [np.r_[0, (_KINDS[each] != 2).cumsum()] for each in (was, now)]
    skips = sum(n[at[1:]] - n[at[:-1] + 1] for n, at in zip(spoken, (ones, others), strict=True))
    after = np.cumsum(gains - np.r_[0, skips])
    best = np.maximum.accumulate(after[::-1])[::-1] - np.minimum.accumulate(after - gains)
    shorter = min(each[-1] for each in spoken)
    return np.asarray(best >= min(_LEAST_SCORE, _SCORE_PER_PHONE * shorter))


def _align(was: NDArray[np.intp], now: NDArray[np.intp]) -> list[tuple[int, int]]:
    """The pairs of the cheapest edit, by Needleman-Wunsch within a band round the diagonal."""
    skipped = np.r_[0, _SKIP_COSTS[now].cumsum()]
    reach = _BAND + len(now) // len(was)
    costs, ways = skipped.astype(np.float64), []
    for row, phone in enumerate(was, 1):
        middle = row * len(now) // len(was)
        first, end = max(0, middle - reach), min(len(now), middle + reach) + 1
        columns = np.arange(first, end)
        dropped = costs[first:end] + _SKIP_COSTS[phone]
        paired = np.where(
            columns, costs[columns - 1] + _SWAP_COSTS[phone, now[columns - 1]], np.inf
        )
        direct = np.minimum(paired, dropped)
        best = np.minimum.accumulate(direct - skipped[first:end]) + skipped[first:end]
        ways.append((first, np.where(best < direct, 2, dropped < paired).astype(np.int8)))
        costs[:first], costs[first:end], costs[end:] = np.inf, best, np.inf
    pairs, row, column = [], len(was), len(now)
    while row and column:
        first, way = ways[row - 1]
        step = int(way[column - first])
        if not step:
            pairs.append((row - 1, column - 1))
        row, column = row - (step != 2), column - (step != 1)
    return pairs[::-1]
