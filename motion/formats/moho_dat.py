"""Preston Blair's mouth shapes as the switch data that Papagayo writes for Moho and OpenToonz."""

from ...settings import Settings
from ..performance import Performance
from ..sampling import frame_times
from ..sliders import offset_seconds
from ._cue_spans import cue_runs

SUFFIX = ".dat"


def encode(performance: Performance, fps: float, settings: Settings) -> bytes:
    times = frame_times(offset_seconds(performance, settings), fps)
    runs = cue_runs(performance, times, settings, "preston-blair")
    starts = [(start, name) for start, _, name in runs] + [(runs[-1][1], "rest")]
    return "".join(["MohoSwitch1\n", *(f"{start + 1} {name}\n" for start, name in starts)]).encode()
