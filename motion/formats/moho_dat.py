"""Preston Blair's mouth shapes as the switch data that Papagayo writes for Moho and OpenToonz."""

from ..clips import Clip
from ._cue_spans import cue_runs

SUFFIX = ".dat"


def encode(clip: Clip) -> bytes:
    runs = cue_runs(clip, clip.times, "preston-blair")
    starts = [(start, name) for start, _, name in runs] + [(runs[-1][1], "rest")]
    return "".join(["MohoSwitch1\n", *(f"{start + 1} {name}\n" for start, name in starts)]).encode()
