"""What an animator should check in a take, and the notice that a voice leaves the mouth still."""

from collections.abc import Iterable
from dataclasses import replace

from .performance import Performance
from .phones import Span, without

_STILL = "Something like a voice leaves the mouth still at "
_MOST_NAMED = 3


def with_doubts(performance: Performance, more: Iterable[Span] = ()) -> Performance:
    """Add `more` doubts, and drop those that one of the Performance's events has settled."""
    doubts, events = sorted([*performance.doubts, *more]), performance.events
    kept = replace(performance, doubts=tuple(d for d in doubts if without([d], events) == [d]))
    notices = [notice for notice in kept.notices if not notice.startswith(_STILL)]
    if still := kept.still_voice:
        times = ", ".join(f"{span.start:.1f} s" for span in still[:_MOST_NAMED])
        times += " and later" if len(still) > _MOST_NAMED else ""
        notices.append(f"{_STILL}{times}. If it is one, add an event there, or give a script.")
    return replace(kept, notices=tuple(notices))
