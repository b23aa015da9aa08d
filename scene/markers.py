"""Timeline markers on the words of a take's script."""

import json
from itertools import compress

from .lines import Line, Take


def mark_words(take: Take, lines: list[Line]) -> None:
    """Replace the take's markers. One that the animator has moved or renamed stays."""
    wanted = [
        [round(float(line.frames_at([word.start])[0])), word.name]
        for line in lines
        for word in compress(line.performance.words, line.says(line.performance.words))
    ]
    made = json.loads(take.markers)
    if wanted == made:
        return
    markers, stale = take.id_data.timeline_markers, set(map(tuple, made))
    for marker in [each for each in markers if (each.frame, each.name) in stale]:
        markers.remove(marker)
    for frame, word in wanted:
        markers.new(word, frame=frame).select = False
    take.markers = json.dumps(wanted)
