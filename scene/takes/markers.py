"""Timeline markers, such as those on the words of a take's script."""

import json
from collections.abc import Iterable
from itertools import compress
from typing import Any

from .lines import Line, Take


def mark_words(take: Take, lines: list[Line]) -> None:
    wanted = [
        [round(float(line.frames_at([word.start])[0])), word.name]
        for line in lines
        for word in compress(line.performance.words, line.says(line.performance.words))
    ]
    if wanted != (made := json.loads(take.markers)):
        replace_markers(take.id_data, made, wanted)
        take.markers = json.dumps(wanted)


def replace_markers(scene: Any, made: Iterable[Any], wanted: Iterable[Any]) -> None:
    """Each is a frame and a name. One that the animator has moved or renamed stays."""
    markers, stale = scene.timeline_markers, set(map(tuple, made))
    for marker in [each for each in markers if (each.frame, each.name) in stale]:
        markers.remove(marker)
    for frame, name in wanted:
        markers.new(name, frame=frame).select = False
