"""Measure speech against everything else, and scripts that are right against ones that are wrong.

python benchmarks/robustness.py CORPUS [MUSIC...]

It uses the corpus's dev rows. MUSIC are instrumental recordings; without any, it makes a tune.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.motion.arkit import columns
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Floats
from lipwright.options.settings import Settings
from lipwright.training.corpus import read_index

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import sounds

_REST_MM = 3
_MUSIC_SECONDS = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("music", type=Path, nargs="*")
    options = parser.parse_args()
    engine = Engine()
    clips = read_index(options.corpus / "speech", "dev")
    count = _MUSIC_SECONDS * sounds.RATE
    pieces = [read_audio(path)[:count] for path in options.music] or [sounds.music(_MUSIC_SECONDS)]

    def weights(sound: Floats) -> Floats:
        performance = engine.perform(np.float32(sound), Settings())
        return mix(performance, performance.times, Settings()).weights

    def gap(sound: Floats) -> Floats:
        return REFERENCE.gap_mm(weights(sound))

    def jaw(sound: Floats) -> Floats:
        return weights(sound)[:, columns("jawOpen")[0]]

    def likeness(changed: Floats, clean: Floats, speed: float = 1) -> float:
        ours, wanted = gap(changed), gap(clean)
        return np.corrcoef(
            np.interp(np.arange(len(wanted)) / speed, range(len(ours)), ours), wanted
        )[0, 1]

    print("Share of frames at rest")
    for make in (sounds.room_tone, sounds.breaths, sounds.chord):
        _show(make.__name__, gap(make(30)) <= _REST_MM)
    resting = [np.mean(gap(piece) <= _REST_MM) for piece in pieces]
    _show("music", resting)
    _show("  the worst piece", min(resting))

    print("Correlation of the opening with the clean recording's")
    lines = [read_audio(clip.path) for clip in clips if clip.collection == "librispeech"][::4]
    _show("whispered", [likeness(sounds.whisper(each), each) for each in lines])
    fast = [likeness(sounds.filtered(each, "atempo=1.7"), each, 1.7) for each in lines]
    _show("1.7 times as fast", fast)
    raised = [np.corrcoef(jaw(sounds.raised(each, 8)), jaw(each))[0, 1] for each in lines]
    _show("8 semitones up (the jaw's)", raised)
    songs = [read_audio(clip.path) for clip in clips if clip.collection == "singing"]
    for db in (12, 6, 0):
        spoken = [
            likeness(sounds.over(each, pieces[n % len(pieces)], db), each)
            for n, each in enumerate(lines)
        ]
        _show(f"speech {db} dB over music", spoken)
        sung, breaks = [], []
        for song in (np.pad(each, (0, 4 * sounds.RATE)) for each in songs):
            for piece in pieces:
                sung.append(likeness(sounds.over(song, piece, db), song))
                breaks.append(np.mean(gap(sounds.over(song, piece, db))[-3 * RATE :] <= _REST_MM))
        _show(f"song {db} dB over music", sung)
        _show("  share of its break at rest", breaks)

    print("Share of scripts that are used")
    for collection in ("librispeech", "speechocean"):
        read = [clip for clip in clips if clip.collection == collection]
        for name, scripts in (("its own", read), ("another's", read[7:] + read[:7])):
            used = [
                bool(engine.perform(read_audio(clip.path), Settings(transcript=script.text)).words)
                for clip, script in zip(read, scripts, strict=True)
            ]
            _show(f"{collection}, {name}", used)


def _show(name: str, values: ArrayLike) -> None:
    print(f"  {name:30} {np.mean(values):.3f}")


if __name__ == "__main__":
    main()
