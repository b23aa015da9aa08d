"""One tape of everything that refinement hears: some of the speech, and all the acted sounds."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from scipy import ndimage

from ...inference.networks import wav2vec2
from ...inference.networks.encoder import Encoder
from ...inference.rates import FRAME_SAMPLES
from ...motion.performance import RATE, Floats
from ..cache import Array, Cache
from ..corpus import Tape
from ..loop import Run

_MOST_FRAMES = 80 * 60 * RATE
"""The most frames of one collection in one language. The first half of training has
heard them all.
"""
_QUIET_DB, _MARGIN_FRAMES = -28, 8
PASSAGE_FRAMES = (150, 400)
"""The teacher is deaf to a word alone, so short clips are heard after one another."""


class Material(Tape):
    """Clips of other tapes, less the silence at their ends."""

    def __init__(self, tapes: Sequence[Tape], cache: Cache) -> None:
        self._chosen = [(tape, number) for tape in tapes for number in _choose(tape)]
        super().__init__("material", [tape.clips[n] for tape, n in self._chosen], cache)

    def _read(self) -> dict[str, Array]:
        sounds, cuts = [], []
        for tape, number in self._chosen:
            sound = tape.sound(tape.frames(number))
            kept = _sounding(sound)
            sound = sound[kept.start * FRAME_SAMPLES : kept.stop * FRAME_SAMPLES]
            sounds.append((sound / (sound.std() + 1e-7)).astype(np.float16))
            cuts.append(kept.start)
        starts = np.cumsum([0] + [len(sound) // FRAME_SAMPLES for sound in sounds])
        return {"samples": np.concatenate(sounds), "starts": starts, "cut_frames": np.array(cuts)}


def frame_power(sound: Floats) -> Floats:
    """The mean power round each frame's centre."""
    centred = np.roll(sound, FRAME_SAMPLES // 2).reshape(-1, FRAME_SAMPLES)
    power: Floats = np.square(centred).mean(axis=1)
    return power


@torch.inference_mode()
def taught_features(run: Run, teacher: Encoder, material: Tape) -> dict[str, Array]:
    """(frames, 768) for the spoken clips, and zeros for the others."""
    features = np.zeros((len(material), wav2vec2.WIDTH), np.float16)
    shortest, longest = PASSAGE_FRAMES
    passage: list[Array] = []
    spoken = [number for number, clip in enumerate(material.clips) if clip.is_spoken]
    for number in spoken:
        passage.append(np.r_[material.frames(number)])
        frames = np.concatenate(passage)
        if len(frames) < shortest and number != spoken[-1]:
            continue
        passage.clear()
        for part in np.array_split(frames, -(-len(frames) // longest)):
            sound = material.samples.reshape(-1, FRAME_SAMPLES)[part].reshape(1, -1)
            with run.autocast():
                features[part] = teacher(run.tensor(sound))[0].half().cpu()
    return {"features": features}


def _choose(tape: Tape) -> list[int]:
    """The clips' numbers, with a large collection thinned at random."""
    taken: Counter[tuple[str, str]] = Counter()
    chosen = []
    for number in np.random.default_rng(0).permutation(len(tape.clips)):
        clip, frames = tape.clips[number], tape.frames(number)
        if taken[clip.collection, clip.language] < _MOST_FRAMES:
            taken[clip.collection, clip.language] += frames.stop - frames.start
            chosen.append(int(number))
    return sorted(chosen)


def _sounding(sound: Floats) -> slice:
    power = ndimage.median_filter(frame_power(sound), 5)
    frames = np.flatnonzero(power >= power.max() * 10 ** (_QUIET_DB / 10))
    return slice(max(0, frames[0] - _MARGIN_FRAMES), frames[-1] + 1 + _MARGIN_FRAMES)
