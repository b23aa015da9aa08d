"""One line in the forms in which sound really arrives, each made by the ffmpeg program."""

import subprocess

import numpy as np

from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE

_PICTURE = "-f lavfi -i color=s=16x16:r=25:d=6"
_SURROUND = "aformat=channel_layouts=mono,pan=5.1"
_MUSIC = (
    "-f lavfi -i anoisesrc=c=pink:a=0.5:d=6:r=22050:seed=1 -filter_complex "
    "[0][1]amerge,pan=5.1|FC=c0|FL=c1|FR=c1|BL=c1|BR=c1"
)
FORMS = {
    "8-bit.wav": "-c:a pcm_u8",
    "16-bit.wav": "-c:a pcm_s16le -ar 44100",
    "24-bit.wav": "-c:a pcm_s24le -ar 48000",
    "32-bit.wav": "-c:a pcm_s32le -ar 96000",
    "float.wav": "-c:a pcm_f32le -ar 192000",
    "double.wav": "-c:a pcm_f64le",
    "8 kHz.wav": "-ar 8000",
    "11 kHz.wav": "-ar 11025",
    "line.aiff": "",
    "line.flac": "-ar 48000",
    "line.mp3": "-ar 44100 -b:a 128k",
    "line.ogg": "-ar 44100",
    "line.opus": "",
    "line.m4a": "-ar 44100",
    "movie.mp4": f"{_PICTURE} -ar 48000",
    "movie.mov": f"{_PICTURE} -c:a pcm_s16be",
    "movie.webm": _PICTURE,
    "movie.mkv": f"{_PICTURE} -c:a flac",
    "movie.avi": f"{_PICTURE} -c:a pcm_s16le",
    "an mp3.wav": "-ar 44100 -b:a 128k -f mp3",
    "a wav.mp3": "-f wav",
    "no ending": "-f flac",
    "quiet.wav": "-af volume=-60dB -c:a pcm_s24le",
    "quiet 16-bit.wav": "-af volume=-40dB",
    "clipped.wav": "-af volume=18dB",
    "offset.wav": "-af volume=0.5,dcshift=0.3",
    "quiet and offset.wav": "-af volume=-30dB,dcshift=0.2 -c:a pcm_s24le",
    "left.wav": "-af pan=stereo|c0=c0",
    "right.wav": "-af pan=stereo|c1=c0",
    "opposite.wav": "-af pan=stereo|c0=c0|c1=-1*c0",
    "opposite and offset.wav": "-af pan=stereo|c0=0.5*c0|c1=-0.5*c0,dcshift=0.2",
    "5.1 centre.wav": f"-af {_SURROUND}|FC=c0",
    "5.1 side.wav": f"-af {_SURROUND}|FL=c0",
    "5.1 over noise.wav": _MUSIC,
    "5.1.m4a": f"-af {_SURROUND}|FC=c0 -ar 48000",
    "track 4 of 16.wav": "-af pan=hexadecagonal|c3=c0",
    "台詞 реплика سطر 🎙 50%.wav": "",
}


def least_correlation(name):
    return 0.9 if name in ("8 kHz.wav", "clipped.wav") else 0.95


def convert(source, path, options=""):
    command = ["ffmpeg", "-v", "error", "-y", "-i", source, *options.split(), f"file:{path}"]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
    return path


def agreement(clean, other):
    """The correlation of two Performances' lip openings, and the ms by which `other` is late."""
    count = min(len(clean.neutral), len(other.neutral))
    first, second = (
        REFERENCE.gap_mm(each.neutral + each.style)[:count] * (1 - each.closure[:count])
        for each in (clean, other)
    )
    scores = [np.corrcoef(first, np.roll(second, -lag))[0, 1] for lag in (-1, 0, 1)]
    peak = (scores[2] - scores[0]) / 2 / (2 * scores[1] - scores[0] - scores[2])
    return scores[1], 1000 * peak / RATE
