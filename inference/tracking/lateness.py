"""Finding how far footage is out of sync with its own sound."""

import numpy as np

from ...motion.performance import RATE, Floats
from ...motion.sync import Verdict, judge, lip_measures
from ..engine import Engine
from ..sync import Checker
from .fitting import Track, resample


def check_track(engine: Engine, samples: Floats, track: Track) -> Verdict:
    motion = resample(track, np.arange(int(track.seconds[-1] * RATE) + 2) / RATE)
    checker = Checker(engine)
    return judge(checker.compare(checker.hear(samples), lip_measures(motion.weights), motion.seen))
