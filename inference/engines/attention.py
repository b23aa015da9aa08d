"""Watching the `precise` decoder's attention while it makes a Performance."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...motion.performance import Floats, Performance
from ...options.settings import Settings
from ..engine import Engine
from ..networks.layout import DECODER_WINDOWS

REACH = 15
"""Samples on each side of a frame whose attention is kept."""


def perform_watched(
    engine: Engine, samples: Floats, settings: Settings
) -> tuple[Performance, Floats | None]:
    """A Performance, with (samples, layers, heads, 2 * REACH + 1) weights on the sound before and
    after each.

    There are none from an engine that does not run that decoder.
    """
    performance = engine.perform(samples, settings)
    if settings.engine == "streaming":
        return performance, None
    actor = engine.actor(settings)
    heard, watch = engine.hear(samples, actor), engine.backend.network("precise.attention", actor)

    def near(sound: Floats, posteriors: Floats) -> list[Floats]:
        """The attention of each layer, as (batch, frames, heads * (2 * REACH + 1))."""
        padded = np.pad(watch(sound, posteriors)[0], [(0, 0)] * 4 + [(REACH, REACH)])
        bands = sliding_window_view(padded, 2 * REACH + 1, axis=4).diagonal(axis1=3, axis2=4)
        return [each.reshape(*sound.shape[:2], -1) for each in bands.transpose(1, 0, 4, 2, 3)]

    timing = engine.time(settings, 0, heard.log_posteriors)
    layers = DECODER_WINDOWS.run(near, heard.sound, timing.posteriors)
    return performance, np.stack([x.reshape(len(x), -1, 2 * REACH + 1) for x in layers], axis=1)
