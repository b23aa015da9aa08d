"""Sounds that are not plain speech. None is made the way that the training sounds were."""

import subprocess

import librosa
import numpy as np
from scipy import signal

RATE = 16_000


def _time(seconds):
    return np.arange(int(seconds * RATE)) / RATE


def _band(sound, low, high):
    return signal.sosfilt(signal.butter(2, (low, high), "bandpass", fs=RATE, output="sos"), sound)


def _noise(seconds, seed=0):
    return np.random.default_rng(seed).normal(size=int(seconds * RATE))


def _note(midi, seconds, brightness=1.3):
    hertz = 440 * 2 ** ((midi - 69) / 12)
    partials = np.arange(1, int(min(24, 7000 / hertz)))[:, None]
    return (np.sin(2 * np.pi * hertz * partials * _time(seconds)) / partials**brightness).sum(
        axis=0
    )


def room_tone(seconds):
    return (
        _band(_noise(seconds), 40, 900)
        + 0.05 * _noise(seconds, 1)
        + 0.1 * np.sin(377 * _time(seconds))
    )


def breaths(seconds):
    swell = np.sin(2 * np.pi * _time(seconds) / 2.6).clip(0) ** 2
    return _band(_noise(seconds), 900, 2600) * swell + 0.03 * room_tone(seconds)


def chord(seconds):
    return sum(_note(midi, seconds) for midi in (48, 55, 64, 67))


def music(seconds):
    """A plucked tune over chords, a bass and drums."""
    random = np.random.default_rng(0)
    beat, beats = _time(0.3), []
    for number in range(int(seconds / 0.3) + 1):
        root = (48, 53, 55, 45)[number // 8 % 4]
        tune = _note(root + 12 + random.choice([0, 2, 4, 7, 9, 12]), 0.3, 1.6) * np.exp(-6 * beat)
        pad = sum(_note(root + step, 0.3, 2) for step in (-12, 0, 7)) * np.minimum(
            1, (0.3 - beat) * 50
        )
        drum = (
            _noise(0.3, number) * np.exp(-35 * beat)
            if number % 2
            else np.sin(350 * beat) * np.exp(-15 * beat)
        )
        beats.append(tune + 0.3 * pad + 0.8 * drum)
    return np.concatenate(beats)[: int(seconds * RATE)]


def over(voice, backing, voice_louder_db):
    backing = np.resize(backing, len(voice))
    return voice / voice.std() + backing / backing.std() * 10 ** (-voice_louder_db / 20)


def whisper(speech):
    """Each 20 ms of the vocal tract, by linear prediction, with breath in place of the voice."""
    bright = signal.lfilter([1, -0.95], 1, speech) + 1e-5 * np.resize(_noise(1), len(speech))
    whispered, breath, taper = (
        np.zeros(len(speech)),
        np.resize(_noise(7), len(speech)),
        signal.get_window("hann", 320),
    )
    for start in range(0, len(speech) - 320, 160):
        part = slice(start, start + 320)
        tract = librosa.lpc(bright[part] * taper, order=16)
        level = signal.lfilter(tract, 1, bright[part])[16:].std()
        whispered[part] += signal.lfilter([level], tract, breath[part]) * taper
    return _band(whispered, 350, 7000)


def filtered(speech, effect):
    raw = ["-f", "f32le", "-ar", str(RATE), "-ac", "1"]
    command = ["ffmpeg", "-v", "error", *raw, "-i", "-", "-af", effect, *raw, "-"]
    done = subprocess.run(
        command, input=np.float32(speech).tobytes(), capture_output=True, check=True
    )
    return np.frombuffer(done.stdout, np.float32)


def raised(speech, semitones):
    """Pitch and formants together, at the same pace, as a cartoon's voice is made."""
    factor = 2 ** (semitones / 12)
    shifted = filtered(speech, f"asetrate={RATE * factor},aresample={RATE},atempo={1 / factor}")
    return np.pad(shifted, (0, len(speech)))[: len(speech)]


def sung_ah(seconds, hertz):
    """A glottal pulse with vibrato, through the formants of "ah"."""
    time = _time(seconds)
    phase = np.cumsum(hertz * (1 + 0.025 * np.sin(35 * time)) / RATE) % 1
    sound = np.diff(np.where(phase < 0.6, phase**2 * (0.6 - phase), 0), prepend=0) + 4e-5 * _noise(
        seconds
    )
    for formant, width in ((780, 90), (1200, 100), (2700, 140), (3500, 200), (4500, 300)):
        pole = np.exp((-np.pi * width + 2j * np.pi * formant) / RATE)
        sound = signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    return sound * np.minimum(1, np.minimum(time, seconds - time) / 0.06)
