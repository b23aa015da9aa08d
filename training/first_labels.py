"""The phone labels that training starts from, before our own HMM can make better ones."""

import numpy as np
from numpy.typing import NDArray

from ..inference.phones.states import STATES_PER_PHONE, states_of
from ..inference.rates import FRAME_SAMPLES, SAMPLE_RATE
from ..motion.performance import Floats
from ..motion.phones import PHONES, SILENCE
from .cache import Array
from .corpus import Tape

UNKNOWN = -1
SOME_SPEECH = -2
"""A label that stands for any state but silence."""
_ALIGNER_FRAMES = 2
"""PocketSphinx's frames in one of ours."""


def first_labels(tape: Tape) -> dict[str, Array]:
    """A state per frame, from PocketSphinx's forced aligner wherever it knows every word."""
    from pocketsphinx import Decoder

    aligner = Decoder(samprate=SAMPLE_RATE, lm=None, bestpath=False, loglevel="FATAL")
    labels = np.empty(len(tape), np.int8)
    for number, clip in enumerate(tape.clips):
        frames = tape.frames(number)
        sound = tape.sound(frames)
        labels[frames] = np.where(loud_frames(sound), SOME_SPEECH, UNKNOWN)
        if clip.language != "en" or not clip.text:
            continue
        pcm = (sound / np.abs(sound).max() * 30000).astype(np.int16).tobytes()
        try:
            # The first pass finds the words, and the second the phones in them.
            for prepare in (
                lambda text=clip.text: aligner.set_align_text(text.lower()),
                aligner.set_alignment,
            ):
                prepare()
                aligner.start_utt()
                aligner.process_raw(pcm, full_utt=True)
                aligner.end_utt()
        except RuntimeError:
            continue
        fine = np.concatenate(
            [
                _halves(phone.name, phone.duration)
                for word in aligner.get_alignment()
                for phone in word
            ]
        )
        # Its frame i is centred 13 ms after 10 ms * i.
        position = np.arange(frames.stop - frames.start) * _ALIGNER_FRAMES - 1
        labels[frames] = fine[position.clip(0, len(fine) - 1)]
    return {"states": labels}


def loud_frames(sound: Floats) -> NDArray[np.bool_]:
    """Frames that cannot be a pause in a clean recording of a voice."""
    power = np.square(np.roll(sound, FRAME_SAMPLES // 2)).reshape(-1, FRAME_SAMPLES).mean(axis=1)
    return power > 0.05 * np.percentile(power, 90)


def _halves(phone: str, frames: int) -> NDArray[np.intp]:
    states = np.array(states_of(phone if phone in PHONES else SILENCE))
    return states[np.arange(frames) * STATES_PER_PHONE // frames]
