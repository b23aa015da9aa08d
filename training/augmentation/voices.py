"""One recording as other voices would say it: higher, faster, whispered, shouted or sung.

Each function takes clean speech, twice as long as is needed, and gives `frames` of new sound with
the source frame that each one came from, so that labels and targets can follow.
"""

from collections.abc import Callable

import librosa
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from ...inference.rates import FRAME_SAMPLES, SAMPLE_RATE
from ...motion.performance import RATE, Floats

Positions = NDArray[np.float64]
Vowels = NDArray[np.bool_]
Voice = Callable[[Floats, Vowels, int, Generator], tuple[Floats, Positions]]

_FFT_SAMPLES = 512
_HOP = FRAME_SAMPLES // 2
HERTZ = fft.rfftfreq(_FFT_SAMPLES, 1 / SAMPLE_RATE).astype(np.float32)
_ENVELOPE_TERMS = 30


def as_recorded(sound: Floats, _: Vowels, frames: int, __: Generator) -> tuple[Floats, Positions]:
    return sound[: frames * FRAME_SAMPLES], np.arange(frames, dtype=np.float64)


def resized(sound: Floats, _: Vowels, frames: int, random: Generator) -> tuple[Floats, Positions]:
    """A larger or smaller speaker: pitch, formants and pace change together."""
    speed = random.uniform(0.85, 1.4)
    needed = sound[: int((frames + 1) * speed * FRAME_SAMPLES)]
    return at_speed(needed, speed)[: frames * FRAME_SAMPLES], np.arange(frames) * speed


def at_speed(sound: Floats, speed: float) -> Floats:
    return librosa.resample(
        sound, orig_sr=SAMPLE_RATE * speed, target_sr=SAMPLE_RATE, res_type="soxr_lq"
    )


def transposed(
    sound: Floats, _: Vowels, frames: int, random: Generator
) -> tuple[Floats, Positions]:
    """A small child, a cartoon or a giant: pitch and formants move, and the pace does not."""
    semitones = random.uniform(3, 10) if random.random() < 0.85 else random.uniform(-6, -2)
    shifted = librosa.effects.pitch_shift(
        sound[: (frames + 2) * FRAME_SAMPLES],
        sr=SAMPLE_RATE,
        n_steps=semitones,
        res_type="soxr_lq",
        n_fft=random.choice([384, 512, 768]),
    )
    return shifted[: frames * FRAME_SAMPLES], np.arange(frames, dtype=np.float64)


def hurried(sound: Floats, _: Vowels, frames: int, random: Generator) -> tuple[Floats, Positions]:
    source = np.arange(frames) * random.uniform(1.2, 1.9)
    return vocode(sound, source, intonation(frames, 90, 260, random), 1, random), source


def whispered(sound: Floats, _: Vowels, frames: int, random: Generator) -> tuple[Floats, Positions]:
    source = np.arange(frames) * random.uniform(0.75, 1.1)
    thin = 1 / np.sqrt(1 + (random.uniform(400, 1200) / (HERTZ + 1)) ** 4)
    return vocode(sound, source, None, thin, random), source


def shouted(sound: Floats, _: Vowels, frames: int, random: Generator) -> tuple[Floats, Positions]:
    source = np.arange(frames) * random.uniform(0.65, 1.1)
    bright = 1 + random.uniform(1, 5) * np.exp(-(((HERTZ - 2000) / 1300) ** 2))
    return vocode(sound, source, intonation(frames, 220, 450, random), bright, random), source


def sung(sound: Floats, vowels: Vowels, frames: int, random: Generator) -> tuple[Floats, Positions]:
    """Turn speech into song. Each vowel's middle is held on a note of its own, with vibrato."""
    core = vowels & np.roll(vowels, 1) & np.roll(vowels, -1)
    note = np.cumsum(np.diff(vowels.astype(int), prepend=0) > 0)
    hold = np.exp(random.uniform(0.5, 3.3, note[-1] + 1))[note]
    ends = np.cumsum(np.where(core, hold, 1.3))
    source = np.interp(np.arange(frames), ends - ends[0], np.arange(len(vowels)))
    semitones = random.integers(-5, 6, note[-1] + 1)[note[source.astype(int)]]
    glide = np.convolve(np.pad(semitones, 2, "edge"), np.ones(5) / 5, "valid")
    vibrato = random.uniform(0, 0.7) * np.sin(np.arange(frames) * random.uniform(28, 42) / RATE)
    drift = np.cumsum(random.normal(0, 0.04, frames))
    pitch = np.exp(random.uniform(*np.log([120, 480]))) * 2 ** ((glide + vibrato + drift) / 12)
    return vocode(sound, source, pitch, 1, random), source


def held_note(vowel: Floats, frames: int, random: Generator) -> Floats:
    """The middle of a few frames of a vowel, sung on one steady note."""
    source = np.full(frames, len(vowel) / FRAME_SAMPLES / 2)
    vibrato = random.uniform(0, 0.7) * np.sin(np.arange(frames) * random.uniform(28, 42) / RATE)
    pitch = np.exp(random.uniform(*np.log([100, 560]))) * 2 ** (vibrato / 12)
    # Some are as pure as a trained voice is, with no breath and weak high harmonics.
    softened = 1 / (1 + random.random() * HERTZ / 700)
    sound = vocode(vowel, source, pitch, softened, random, breath=random.random() ** 3)
    edges = np.arange(len(sound)) / SAMPLE_RATE / random.uniform(0.02, 0.2)
    faded: Floats = sound * np.minimum(edges, edges[::-1]).clip(max=1)
    return faded


def intonation(frames: int, low_hertz: float, high_hertz: float, random: Generator) -> Positions:
    knots = random.normal(0, 0.12, frames // 10 + 2)
    bend = np.interp(np.arange(frames) / 10, np.arange(len(knots)), knots)
    return random.uniform(low_hertz, high_hertz) * np.exp(bend)


def vocode(
    sound: Floats,
    source: Positions,
    pitch: Positions | None,
    colour: Floats | float,
    random: Generator,
    breath: float = 1,
) -> Floats:
    """The spectral envelope at `source`, driven by a new pitch, or by breath alone."""
    count = len(source) * FRAME_SAMPLES
    magnitude = np.abs(_spectrum(sound[: int(source[-1] + 2) * FRAME_SAMPLES]))
    cepstrum = fft.irfft(np.log(magnitude + 1e-3))
    cepstrum[:, _ENVELOPE_TERMS : 1 - _ENVELOPE_TERMS] = 0
    rows = np.interp(np.arange(count // _HOP + 1) / 2, np.arange(len(source)), source) * 2
    envelope = np.exp(
        librosa.util.fix_length(fft.rfft(cepstrum).real, size=int(rows[-1]) + 2, axis=0)
    )
    share = (rows % 1).astype(np.float32)[:, None]
    envelope = envelope[rows.astype(int)] * (1 - share) + envelope[rows.astype(int) + 1] * share
    drive = _spectrum(random.standard_normal(count, np.float32))
    if pitch is not None:
        low, high = envelope[:, HERTZ < 1000].mean(axis=1), envelope[:, HERTZ > 3000].mean(axis=1)
        voiced = (low / (low + 2 * high))[:, None] ** (0.3 + HERTZ / 4000)
        drive = _spectrum(_pulses(pitch, count)) * voiced + breath * drive * (1.02 - voiced)
    shaped = torch.from_numpy((drive * envelope * colour).astype(np.complex64).T)
    return torch.istft(
        shaped, _FFT_SAMPLES, _HOP, window=torch.hann_window(_FFT_SAMPLES), length=count
    ).numpy()


def _pulses(pitch: Positions, count: int) -> Floats:
    """Every harmonic below the Nyquist frequency, at equal strength and unit power."""
    hertz = np.interp(np.arange(count) / FRAME_SAMPLES, np.arange(len(pitch)), pitch)
    phase = (np.pi * (np.cumsum(hertz / SAMPLE_RATE) % 1)).astype(np.float32).clip(1e-4, 3.1415)
    harmonics = np.floor(SAMPLE_RATE / 2 / hertz).astype(np.float32)
    return (np.sin((2 * harmonics + 1) * phase) / np.sin(phase) - 1) / np.sqrt(2 * harmonics)


def _spectrum(sound: Floats) -> NDArray[np.complex64]:
    window = torch.hann_window(_FFT_SAMPLES)
    return (
        torch.stft(torch.from_numpy(sound), _FFT_SAMPLES, _HOP, window=window, return_complex=True)
        .numpy()
        .T
    )
