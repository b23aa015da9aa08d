"""Preston Blair's mouth shapes as the switch data that Papagayo writes for Moho and OpenToonz."""

from ...options.settings import Settings
from ..performance import Performance
from ..sliders import file_times
from ._cue_spans import cue_runs

SUFFIX = ".dat"


def encode(performance: Performance, fps: float, settings: Settings) -> bytes:
    times = file_times(performance, fps, settings)
    runs = cue_runs(performance, times, settings, "preston-blair")
    starts = [(start, name) for start, _, name in runs] + [(runs[-1][1], "rest")]
    return "".join(["MohoSwitch1\n", *(f"{start + 1} {name}\n" for start, name in starts)]).encode()
