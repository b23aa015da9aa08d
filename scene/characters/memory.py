"""What has been measured of characters. None of it is Blender data, so it outlives an undo."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

_known: dict[Hashable, tuple[Hashable, Any]] = {}


def remembered(subject: Hashable, fingerprint: Hashable, measure: Callable[[], T]) -> T:
    """What `measure` gave for this subject, unless its fingerprint has changed since."""
    if subject not in _known or _known[subject][0] != fingerprint:
        _known[subject] = fingerprint, measure()
    result: T = _known[subject][1]
    return result


def forget() -> None:
    """Measure each character again, since its mesh, bones or drivers may have been edited."""
    _known.clear()
