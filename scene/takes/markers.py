"""Timeline markers, such as those on the words of a take's script."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..properties import Take
from .line import Line


def mark_words(take: Take, lines: Sequence[Line]) -> None:
    wanted = [each for line in lines for each in line.word_frames]
    if (text := json.dumps(wanted)) == take.markers:
        return
    made = set()
    with suppress(ValueError, TypeError):
        made = set(map(tuple, json.loads(take.markers)))
    replace_markers(take.id_data, made.difference(wanted), (e for e in wanted if e not in made))
    take.markers = text


def replace_markers(scene: Any, made: Iterable[Any], wanted: Iterable[Any]) -> None:
    """Replace markers, each a frame and a name. One that the animator has moved or
    renamed stays.
    """
    markers, stale = scene.timeline_markers, set(map(tuple, made))
    for marker in [each for each in markers if (each.frame, each.name) in stale] if stale else ():
        markers.remove(marker)
    for frame, name in wanted:
        markers.new(name, frame=frame).select = False
