"""What has been measured of characters. None of it is Blender data, so it outlives an undo."""

from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeVar

from ..session import SESSION

T = TypeVar("T")


def remembered(subject: tuple[Any, ...], fingerprint: Hashable, measure: Callable[[], T]) -> T:
    """What `measure` gave for this subject, unless its fingerprint has changed since.

    A subject holds the `session_uid` of what was measured.
    """
    known = SESSION.cache("characters")
    if subject not in known or known[subject][0] != fingerprint:
        known[subject] = fingerprint, measure()
    result: T = known[subject][1]
    return result


def is_measured(root: Any) -> bool:
    return any(subject[:2] == ("rig", root.session_uid) for subject in SESSION.cache("characters"))


def forget(objects: Collection[Any] | None = None) -> None:
    """Measure these again, or all, since their meshes, bones or drivers may have been edited."""
    known = SESSION.cache("characters")
    ids = {each.session_uid for obj in objects or () for each in (obj, obj.data) if each}
    for subject in [each for each in known if objects is None or not ids.isdisjoint(each)]:
        del known[subject]
