"""Vocal events made from a speaker's own vowels and nasals, for the kinds that few have recorded.

Each function takes a few frames of one held sound, and gives whole frames of the event.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ...inference.rates import FRAME_SAMPLES
from ...motion.performance import RATE, Floats
from .voices import HERTZ, Positions, intonation, vocode


def laugh(held: Floats, random: Generator) -> Floats:
    """A run of pulses, each a breath and then a voice, that sinks in pitch and in level."""
    period = RATE / random.uniform(3.8, 6.8)
    frames = int(period * random.integers(3, 11))
    through = np.linspace(0, 1, frames)
    pulses = np.cumsum(1 + random.normal(0, 0.15, frames) - random.uniform(0, 0.25) * through)
    phase, pulse = np.modf(pulses / period)
    pitch = intonation(frames, 130, 520, random) * np.exp(
        -random.uniform(0, 0.5) * through - random.uniform(-0.1, 0.5) * phase
    )
    voiced = random.uniform(0.3, 0.6)
    level = np.exp(
        random.normal(0, 0.25, 12)[pulse.astype(int) % 12] - random.uniform(0, 1.5) * through
    )
    voice = np.sin(np.pi * ((phase - 0.25) / voiced).clip(0, 1)).clip(0) ** 0.7
    breath = random.uniform(0.03, 0.5) * (0.15 + np.sin(np.pi * (phase / 0.6).clip(0, 1)))
    return _sounded(held, pitch, voice * level, breath * level, random)


def sigh(held: Floats, random: Generator) -> Floats:
    """A long breath out that dies away, with or without a falling voice at its start."""
    through = np.linspace(0, 1, random.integers(30, 80))
    breath = (through / random.uniform(0.08, 0.3)).clip(0, 1) * (1 - through) ** random.uniform(
        0.8, 2
    )
    voice = random.uniform(-1, 2) * breath * (1 - through / random.uniform(0.3, 0.9)).clip(0)
    pitch = intonation(len(through), 110, 300, random) * np.exp(-random.uniform(0.3, 0.8) * through)
    return _sounded(held, pitch, voice.clip(0), breath, random)


def gasp(held: Floats, random: Generator) -> Floats:
    """A short breath in that swells and stops."""
    through = np.linspace(0, 1, random.integers(10, 30))
    breath = through ** random.uniform(0.3, 1.2) * ((1 - through) / random.uniform(0.1, 0.4)).clip(
        0, 1
    )
    pitch = intonation(len(through), 250, 600, random) * np.exp(0.3 * through)
    return _sounded(held, pitch, max(0, random.uniform(-1, 0.7)) * breath**2, breath, random)


def hum(held: Floats, random: Generator) -> Floats:
    through = np.linspace(0, 1, random.integers(20, 110))
    voice = (through / 0.1).clip(0, 1) * ((1 - through) / random.uniform(0.1, 0.5)).clip(0, 1)
    pitch = intonation(len(through), 90, 300, random) * np.exp(random.normal(0, 0.25) * through)
    return _sounded(held, pitch, voice, 0 * voice, random)


MADE: dict[str, tuple[Callable[[Floats, Generator], Floats], str]] = {
    "laugh": (laugh, "AA AH AE EH IY IH OW"),
    "sigh": (sigh, "AA AH AO UH"),
    "gasp": (gasp, "AA AH AE EH"),
    "hum": (hum, "M N"),
}
"""Each event's maker, and the phones that it may be made from."""


def _sounded(
    held: Floats, pitch: Positions, voice: Positions, breath: Positions, random: Generator
) -> Floats:
    """`voice` and `breath` are the level of each at every frame."""
    middle = len(held) / FRAME_SAMPLES / 2
    source = np.linspace(middle - 0.5, middle + 0.5, len(pitch))
    thin = 1 / np.sqrt(1 + (random.uniform(300, 1200) / (HERTZ + 1)) ** 4)
    places = np.arange(len(pitch) * FRAME_SAMPLES) / FRAME_SAMPLES
    sound = np.zeros(len(places), np.float32)
    for level, drive, colour in ((voice, pitch, 1), (breath, None, thin)):
        if level.any():
            part = vocode(held, source, drive, colour, random)
            sound += part / (part.std() + 1e-9) * np.interp(places, np.arange(len(level)), level)
    return sound
