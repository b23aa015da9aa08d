"""Who speaks when, as the start, end and name of each turn, in seconds of the sound's file.

Given the fewest and the most `voices` that there may be, they are told apart by sound and named 0,
1 and so on. Otherwise the names are the script's.
"""

from functools import partial

import numpy as np

from ....errors import LipwrightError
from ....motion.performance import RATE
from ....motion.phones import Span, is_speech
from ... import speakers
from ...audio import read_channels, voice_channels
from ...phones.alignment import is_timed
from ...phones.subtitles import passages_of
from ...rates import SAMPLE_RATE
from . import Job


def run(
    job: Job, voices: tuple[int, int] | None = None, or_none: bool = False
) -> list[tuple[float, float, str]]:
    """With `or_none`, there are no turns unless every speech of the script is found."""
    turns = (_by_channels(job, voices[1]) if voices else []) or _by_ear(job, voices, or_none)
    return [(start + job.start_seconds, end + job.start_seconds, n) for start, end, n in turns]


def _by_channels(job: Job, voices: int) -> list[Span]:
    if not job.path:
        return []
    start = round(job.start_seconds * SAMPLE_RATE)
    channels = read_channels(job.path, from_picture=False)[:, start : start + len(job.samples)]
    own = sorted(voice_channels(channels)[:voices]) if len(channels) > 1 else []
    return speakers.by_channels(channels[own]) if len(own) > 1 else []


def _by_ear(job: Job, voices: tuple[int, int] | None, or_none: bool) -> list[Span]:
    passages = passages_of(job.settings.transcript, job.start_seconds)
    if not (voices or any(each.speaker for each in passages)):
        raise LipwrightError(
            'The script has no names. Begin each speech with one, as in "ADA: Come here.", '
            "or click Split by Voice."
        )
    heard = job.engine.hear(job.samples, None, partial(job.report, "Listening")).log_posteriors
    timing = job.engine.time(job.settings, job.start_seconds, heard)
    speech = is_speech(timing.phones, np.arange(len(heard)) / RATE)
    if voices:
        return speakers.by_voices(job.samples, speech, *voices)
    if or_none and (not timing.alignment or timing.alignment.missed):
        return []
    if timing.alignment:
        return speakers.by_names(timing.alignment, speech)
    if is_timed(passages) and (turns := speakers.by_times(passages, speech)):
        return turns
    raise LipwrightError(timing.notices[0])
