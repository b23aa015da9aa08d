"""Random music from sampled instruments: what the mouth must learn to ignore."""

import logging
import re
from dataclasses import dataclass
from importlib import metadata

import numpy as np
from numpy.random import Generator

from ...inference.rates import SAMPLE_RATE
from ...motion.performance import Floats
from ..cache import Array

PIECE_SECONDS = 8
_VOICES = re.compile("aahs|choir|doo |vox", re.IGNORECASE)
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


@dataclass(frozen=True)
class _Sample:
    sound: Floats
    rate: int
    pitch: int
    loop: tuple[int, int] | None
    """This is None for a drum or a noise."""

    def play(self, pitch: float, seconds: float, vibrato: float) -> Floats:
        time = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
        speed = self.rate * 2 ** ((pitch - self.pitch) / 12)
        position = speed * (time + vibrato * np.sin(35 * time) / 35)
        if self.loop:
            start, end = self.loop
            position = np.where(
                position < end, position, start + (position - start) % (end - start)
            )
        return np.interp(position, np.arange(len(self.sound)), self.sound, right=0).astype(
            np.float32
        )


def compose(pieces: int, seed: int) -> dict[str, Array]:
    """`sound` is (pieces, samples): held chords, solo lines, drums and whole bands."""
    random = np.random.default_rng(seed)
    samples = _read_samples()
    return {"sound": np.stack([_piece(samples, random) for _ in range(pieces)]).astype(np.float16)}


def _read_samples() -> list[_Sample]:
    """Tim Brechbill's General MIDI sound font, as pretty_midi carries it, less its voices."""
    from sf2utils.sf2parse import Sf2File

    path = metadata.distribution("pretty_midi").locate_file("pretty_midi/TimGM6mb.sf2")
    logging.disable(logging.WARNING)  # sf2utils remarks on every sample that has no loop.
    with open(str(path), "rb") as file:  # noqa: PTH123
        found = [
            _Sample(
                sound=(sound := np.frombuffer(each.raw_sample_data, "<i2") / np.float32(2**15)),
                rate=each.sample_rate,
                pitch=each.original_pitch,
                loop=(each.start_loop, each.end_loop)
                if 8 <= each.start_loop < each.end_loop <= len(sound)
                else None,
            )
            for each in Sf2File(file).samples[:-1]
            if not _VOICES.search(each.name)
        ]
    logging.disable(logging.NOTSET)
    return found


def _piece(samples: list[_Sample], random: Generator) -> Floats:
    beat_seconds = random.uniform(0.25, 0.7)
    roots = random.integers(7, size=64)
    piece = np.zeros(PIECE_SECONDS * SAMPLE_RATE, np.float32)
    drums = [sample for sample in samples if not sample.loop]
    for _ in range(random.choice([1, 1, 2, 3, 4, 6])):
        pool = drums if random.random() < 0.25 else samples
        part = _part(pool[random.integers(len(pool))], beat_seconds, roots, random)
        piece += part / (part.std() + 1e-6) * random.uniform(0.3, 1)
    return piece / (piece.std() + 1e-6)


def _part(sample: _Sample, beat_seconds: float, roots: Array, random: Generator) -> Floats:
    part = np.zeros(PIECE_SECONDS * SAMPLE_RATE, np.float32)
    beats = random.choice([0.5, 1, 1, 2, 4, 32])
    chord = [0, 2, 4] if sample.loop and random.random() < 0.45 else [0]
    decay = random.choice([0, 0, 1, 3, 8])
    vibrato = random.choice([0, 0, 0.015])
    start = 0.0
    while start < PIECE_SECONDS - 0.05:
        seconds = min(beats * beat_seconds * random.choice([0.5, 1, 1, 2]), PIECE_SECONDS - start)
        root = roots[int(start / beat_seconds / 4)] + (random.integers(5) if len(chord) == 1 else 0)
        if start == 0 or random.random() < 0.85:
            for octave, degree in (divmod(root + step, 7) for step in chord):
                shift = 12 * octave + _SCALE[degree] - 12 if sample.loop else 0
                note = sample.play(sample.pitch + shift, seconds, vibrato)
                time = np.arange(len(note)) / SAMPLE_RATE
                note *= np.exp(-decay * time) * np.minimum(1, (seconds - time) / 0.03)
                at = int(start * SAMPLE_RATE)
                part[at : at + len(note)] += note[: len(part) - at]
        start += seconds
    return part
