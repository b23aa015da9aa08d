"""Clean sound as it reaches a microphone elsewhere: over music, in a room, through noise."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from ...inference.rates import SAMPLE_RATE
from ...motion.performance import Floats
from ..cache import Array


def add_music(sound: Floats, music: Array, random: Generator) -> Floats:
    """`sound` has about unit power where there is speech; `music` is (pieces, samples)."""
    piece = np.roll(music[random.integers(len(music))], random.integers(music.shape[1]))
    return sound + np.resize(piece, len(sound)).astype(np.float32) * _gain(-22, 2, random)


def gusts(count: int, random: Generator) -> Floats:
    """Coloured noise that swells and fades, as breath, wind and traffic do."""
    hertz = fft.rfftfreq(count, 1 / SAMPLE_RATE).astype(np.float32) + 1
    band = np.exp(-((np.log(hertz / random.uniform(200, 3000)) / random.uniform(0.4, 2)) ** 2))
    noise = fft.irfft(
        fft.rfft(random.standard_normal(count, np.float32))
        * (band + 0.01)
        * _colour(hertz, 5, random),
        count,
    )
    swells = random.normal(size=random.integers(4, 14)).clip(0)
    swell = np.interp(np.linspace(0, len(swells) - 1, count), range(len(swells)), swells)
    return (noise / noise.std() * swell * _gain(-30, -8, random)).astype(np.float32)


def record(sound: Floats, random: Generator) -> Floats:
    size = fft.next_fast_len(len(sound) + SAMPLE_RATE, real=True)
    hertz = fft.rfftfreq(size, 1 / SAMPLE_RATE).astype(np.float32) + 1
    spectrum = fft.rfft(sound, size)
    if random.random() < 0.4:
        spectrum *= fft.rfft(_room(random), size) * _colour(hertz, 2, random)
    if random.random() < 0.5:
        noise = random.standard_normal((len(hertz), 2), np.float32).view(np.complex64)[:, 0]
        noise *= _colour(hertz, 6, random) * (hertz + 100) ** np.float32(random.uniform(-1.2, 0.1))
        if random.random() < 0.2:  # mains hum
            noise[:: round(random.choice([50, 60, 100, 120]) / (hertz[1] - hertz[0]))] *= 15
        power = np.square(np.abs(noise)).mean() / size
        spectrum += noise * np.float32(_gain(-28, -3, random) / np.sqrt(power))
    if random.random() < 0.5:
        spectrum *= _colour(hertz, 5, random)
    if random.random() < 0.25:  # a telephone, a radio or a low sample rate
        low, high, order = (
            random.uniform(50, 500),
            random.uniform(2800, 6000),
            random.integers(2, 12),
        )
        spectrum /= (1 + np.minimum(low / hertz, 10) ** order) * (1 + (hertz / high) ** (2 * order))
    sound = fft.irfft(spectrum, size)[: len(sound)].astype(np.float32)
    if random.random() < 0.06:
        limit = np.abs(sound).max() * random.uniform(0.05, 0.5)
        sound = sound.clip(-limit, limit)
    return sound


def _room(random: Generator) -> Floats:
    """An impulse response of unit energy, whose direct sound is not delayed."""
    count = int(random.uniform(0.15, 1) * SAMPLE_RATE)
    tail = random.standard_normal(count) * np.logspace(0, -3, count)
    tail[: random.integers(30, 400)] = 0
    tail *= _gain(-10, 5, random) / np.linalg.norm(tail)
    tail[0] = 1
    return (tail / np.linalg.norm(tail)).astype(np.float32)


def _colour(hertz: Floats, spread_db: float, random: Generator) -> Floats:
    """A smooth random equaliser."""
    knots = [0, 150, 300, 600, 1200, 2200, 3500, 5500, 8000]
    return np.interp(hertz, knots, 10 ** (random.normal(0, spread_db, len(knots)) / 20)).astype(
        np.float32
    )


def _gain(low_db: float, high_db: float, random: Generator) -> float:
    return float(10 ** (random.uniform(low_db, high_db) / 20))
