"""How well Check Sync finds a shift and a wrong line, on tracked videos of unseen speakers.

python benchmarks/sync.py CORPUS [--cache DIR]

A trial that it cannot tell counts as a miss.
"""

import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpus_options import corpus_parser

from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.rates import frame_count
from lipwright.inference.sync import Checker, Speech
from lipwright.motion.arkit import SHAPES
from lipwright.motion.cues import CUE_SETS, cues
from lipwright.motion.face import mix
from lipwright.motion.formats._capture import captured
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Floats, Performance
from lipwright.motion.sampling import sample
from lipwright.motion.sync import Verdict, judge, lip_measures, weak_stretches
from lipwright.motion.viseme_shapes import LOOKS
from lipwright.options.settings import Settings
from lipwright.rigs.mapping import Control, Link, Mapping
from lipwright.rigs.reading import drawn_source_values
from lipwright.training.cache import Cache
from lipwright.training.corpus import read_index
from lipwright.training.footage import tracked_motion

SHIFTS = np.linspace(-0.4, 0.4, 31)
NEAR = 0.04
FPS = 24


class Clip(NamedTuple):
    name: str
    speech: Speech
    weights: Floats
    seen: np.ndarray

    def cut(self, start: int, end: int) -> "Clip":
        inside = (self.speech.seconds >= start / RATE) & (self.speech.seconds < end / RATE)
        speech = Speech(self.speech.seconds[inside] - start / RATE, self.speech.vectors[inside])
        return Clip(self.name, speech, self.weights[start:end], self.seen[start:end])


def stepped(weights: Floats, hold: int) -> Floats:
    times = np.arange(len(weights)) / RATE
    return sample(weights, np.rint(times * FPS / hold) * hold / FPS)


def jaw_only(weights: Floats) -> Floats:
    jaw = np.arange(len(SHAPES)) == SHAPES.index("jawOpen")
    return (REFERENCE.gap_mm(weights)[:, None].clip(0) / 33 * jaw).astype(np.float32)


def as_capture(weights: Floats) -> Performance:
    still = np.zeros((len(weights), 5))
    return captured(Path(), np.arange(len(weights)) / RATE, weights, still[:, :3], still[:, 3:])


def visemes(weights: Floats) -> Floats:
    capture = as_capture(weights)
    return mix(capture, capture.times, Settings()).visemes[: len(weights)] @ LOOKS


def drawings(weights: Floats) -> Floats:
    names, dial = CUE_SETS["rhubarb"], Control("", "")
    mapping = Mapping(tuple(Link(cue, dial, n) for n, cue in enumerate(names)), "rhubarb")
    times = np.arange(len(weights)) / RATE
    # The cues lead their sound by 20 ms on purpose, which would be counted as an error here.
    shown = cues(as_capture(weights), np.arange(round(times[-1] * FPS) + 1) / FPS - 0.02, "rhubarb")
    values = {dial: np.array([names.index(cue) for cue in shown], np.float32)}
    return drawn_source_values(mapping, values)[np.rint(times * FPS).astype(int), : len(SHAPES)]


MANNERS = {
    "as tracked": lambda weights: weights,
    "stepped on twos": lambda weights: stepped(weights, 2),
    "stepped on threes": lambda weights: stepped(weights, 3),
    "exaggerated 2.5x": lambda weights: (2.5 * weights).clip(0, 1),
    "jaw only": jaw_only,
    "visemes only": visemes,
    "nine drawings": drawings,
}


def main() -> None:
    options = corpus_parser(__doc__).parse_args()
    checker, clips = Checker(Engine()), []
    for row in read_index(options.corpus / "video", "dev"):
        sound = read_audio(row.path)
        frames, cache = frame_count(len(sound)), Cache.at(options.cache)
        motion = tracked_motion(row.path, frames, cache, row.audio_late_seconds)
        clips.append(Clip(row.path.stem, checker.hear(sound), motion.weights, motion.seen))
    report(checker, clips)


def report(checker: Checker, clips: list[Clip]) -> None:
    def verdict(clip: Clip, shift: float = 0) -> Verdict:
        times = np.arange(len(clip.weights)) / RATE - shift
        seen = np.interp(times * RATE, np.arange(len(times)), clip.seen, 0, 0) > 0.5
        measures = lip_measures(sample(clip.weights, times))
        return judge(checker.compare(clip.speech, measures, seen))

    def shifts(label: str, trials: list[Clip]) -> None:
        found = [[verdict(clip, shift).late_seconds for shift in SHIFTS] for clip in trials]
        errors = np.abs(np.array(found, float) - SHIFTS)
        show(f"{label}: found", trials, errors <= NEAR)
        show(f"{label}: wrong", trials, errors > NEAR)

    def wrong_lines(label: str, pairs: list[tuple[Clip, Clip]]) -> None:
        ranked, refused, marked = [], [], []
        for own, other in pairs:
            end = min(len(own.weights), len(other.weights))
            own, wrong = own.cut(0, end), own._replace(speech=other.speech).cut(0, end)
            ranked.append(verdict(wrong).score < verdict(own).score)
            refused.append(verdict(wrong).late_seconds is None)
            marked.append(weak_share(wrong, 0))
        for name, values in ("scored lower", ranked), ("no delay", refused), ("marked", marked):
            show(f"{label}: {name}", [own for own, _ in pairs], np.array(values))

    def weak_share(clip: Clip, late_seconds: float) -> float:
        evidence = checker.compare(clip.speech, lip_measures(clip.weights), clip.seen)
        times, weak = evidence.times, weak_stretches(evidence, late_seconds)
        return sum(((start <= times) & (times <= end)).mean() for start, end, _ in weak)

    print(f"{'':44}{'HDTF':>14}{'GRID':>14}{'all':>14}")
    for name, manner in MANNERS.items():
        shifts(name, [clip._replace(weights=manner(clip.weights)) for clip in clips])
    starts = ((clip, start) for clip in clips for start in range(0, len(clip.seen) - 99, 100))
    shifts("2 s pieces", [clip.cut(start, start + 100) for clip, start in starts])
    pairs = itertools.permutations(clips, 2)
    wrong_lines("another line", [(a, b) for a, b in pairs if is_natural(a) == is_natural(b)])
    halves = [
        (clip.cut(0, len(clip.seen) // 2), clip.cut(len(clip.seen) // 2, len(clip.seen)))
        for clip in filter(is_natural, clips)
    ]
    wrong_lines("same speaker", halves + [pair[::-1] for pair in halves])
    unshifted = [verdict(clip) for clip in clips]
    marked = [weak_share(c, v.late_seconds or 0) for c, v in zip(clips, unshifted, strict=True)]
    show("right line: marked", clips, np.array(marked))
    for clip, each in zip(clips, unshifted, strict=True):
        late = "?" if each.late_seconds is None else f"{each.late_seconds * 1000:+.0f}"
        print(f"{clip.name} {late} ms, score {each.score:.2f}", end="; ")
    print()


def is_natural(clip: Clip) -> bool:
    return not clip.name.startswith("grid")


def show(label: str, clips: list[Clip], values: np.ndarray) -> None:
    natural = np.array([is_natural(clip) for clip in clips])
    groups = values[natural], values[~natural], values
    cells = (f"{each.mean():.1%} of {each.size}" if each.size else "-" for each in groups)
    print(f"{label:44}", *(f"{cell:>14}" for cell in cells), sep="")


if __name__ == "__main__":
    main()
