"""Made sounds that have a pitch or a pulse and are no voice: lasers, horns, engines and knocks."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, signal

from ...inference.rates import SAMPLE_RATE
from ...motion.performance import Floats

Curve = NDArray[np.float64]


def effect(count: int, random: Generator) -> Floats:
    """`count` samples of one, at any level."""
    make = (_sweep, _sweep, _horn, _engine, _knocks)[random.integers(5)]
    seconds = np.arange(count) / SAMPLE_RATE
    # A few resonances that never move, as a pipe or a box has and a mouth has not.
    knots = np.geomspace(60, SAMPLE_RATE / 2, 12)
    body = np.interp(fft.rfftfreq(count, 1 / SAMPLE_RATE), knots, random.normal(0, 0.5, 12))
    sound = fft.irfft(fft.rfft(make(seconds, random)) * np.exp(body), count)
    return np.asarray(sound, np.float32)


def _sweep(seconds: Curve, random: Generator) -> Curve:
    """A laser, a spring, a siren or a coin."""
    since = seconds % _between(0.08, 3, random)
    glide = random.normal(0.5, 1.3) * np.exp(-since / _between(0.03, 1, random))
    wobble = max(0, random.normal(0, 0.2)) * np.sin(_between(4, 200, random) * seconds)
    sound = _tone((_between(100, 2000, random) * np.exp(glide + wobble)).clip(30, 6000), random)
    sound += max(0, random.normal(0, 0.25)) * random.normal(size=len(sound))
    return sound * np.exp(-since / _between(0.08, 3, random))


def _horn(seconds: Curve, random: Generator) -> Curve:
    """A horn, a buzzer or a steam whistle: one to three pitches that hold still."""
    hertz = _between(150, 1400, random) * (1 - random.uniform(0, 0.1) * np.exp(-seconds / 0.08))
    ratios = [1, *random.uniform(1.1, 1.7, random.integers(3))]
    sound = np.sum([_tone(hertz * ratio, random) for ratio in ratios], axis=0)
    sound += _between(0.005, 0.5, random) * random.normal(size=len(sound))
    edges = np.minimum(seconds, seconds[-1] - seconds) / _between(0.005, 0.3, random)
    shaped: Curve = sound * edges.clip(0, 1)
    return shaped


def _engine(seconds: Curve, random: Generator) -> Curve:
    """A motor or a saw that revs, with a burst of noise at each turn."""
    knots = np.cumsum(random.normal(0, random.uniform(0, 0.35), 2 + int(2 * seconds[-1])))
    revs = np.exp(np.interp(seconds, np.linspace(0, seconds[-1], len(knots)), knots))
    hertz = _between(25, 240, random) * revs
    bursts = np.exp(-random.uniform(1, 8) * (np.cumsum(hertz / SAMPLE_RATE) % 1))
    turning = np.diff(_tone(hertz, random), prepend=0)
    noise = _between(0.2, 4, random) * bursts * random.normal(size=len(seconds))
    return (turning / (turning.std() + 1e-9) + noise) * revs


def _knocks(seconds: Curve, random: Generator) -> Curve:
    """A clock, a hammer or a bell, as evenly paced as a laugh."""
    since, dying = seconds % _between(0.1, 0.9, random), _between(0.006, 0.25, random)
    modes = [np.sin(2 * np.pi * _between(150, 5000, random) * since) for _ in range(5)]
    noise = _between(0.05, 3, random) * random.normal(size=len(since)) * np.exp(-since / dying)
    return (np.sum(modes, axis=0) + noise) * np.exp(-since / dying)


def _tone(hertz: Curve, random: Generator) -> Curve:
    phase = 2 * np.pi * np.cumsum(hertz / SAMPLE_RATE)
    wave: Curve = (
        signal.sawtooth(phase, random.choice([0.5, 0.9, 1]))
        if random.random() < 0.5
        else np.tanh(_between(0.2, 10, random) * (np.sin(phase) + random.uniform(0, 0.6)))
    )
    return (wave - wave.mean()) / (wave.std() + 1e-9)


def _between(low: float, high: float, random: Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
