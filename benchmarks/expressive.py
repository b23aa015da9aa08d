"""Measure the style encoder, the presets and the head's motion, on natural footage.

python benchmarks/expressive.py CORPUS [--split dev] [--cache DIR] [--weights DIR]
"""

import argparse
import itertools
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from corpus_options import corpus_parser

from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.engines.expressive import WINDOWS
from lipwright.inference.engines.expressive.references import of_footage
from lipwright.inference.networks import weights
from lipwright.inference.networks.layout import TOKEN
from lipwright.inference.networks.style_encoder import LEARNED
from lipwright.inference.rates import FRAME_SAMPLES, frame_count
from lipwright.motion import style_library, styles
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Floats, Performance
from lipwright.options.settings import Settings
from lipwright.training.cache import Cache
from lipwright.training.captures import Capture
from lipwright.training.corpus import read_index
from lipwright.training.footage import tracked_motion
from lipwright.training.metrics import beat_alignment

EXPRESSIVE = Settings(engine="expressive")
_SEEDS = range(5)


def main() -> None:
    options = arguments(__doc__).parse_args()
    engine = Engine(weights_folder=options.weights)
    captures = natural_captures(options, options.split)
    speakers = natural_captures(options, "train") + natural_captures(options, "dev")
    _matching(engine, captures)
    for with_sound in (True, False):
        print("The reference has", "its sound:" if with_sound else "no sound:")
        _amplitude(engine, captures, with_sound)
    _head(engine, captures, speakers)
    _joins(engine, captures)
    _presets(engine, captures)


def arguments(description: str) -> argparse.ArgumentParser:
    parser = corpus_parser(description)
    parser.add_argument("--split", default="dev")
    parser.add_argument("--weights", type=Path, default=weights.FOLDER)
    return parser


def natural_captures(options: argparse.Namespace, split: str) -> list[Capture]:
    captures = []
    for clip in read_index(options.corpus / "video", split):
        if clip.collection == "hdtf":
            samples, cache = read_audio(clip.path), Cache.at(options.cache)
            frames, late = frame_count(len(samples)), clip.audio_late_seconds
            motion = tracked_motion(clip.path, frames, cache, late)
            captures.append(Capture(clip.path.stem, samples, motion))
    return captures


def halves(capture: Capture) -> tuple[Capture, Capture]:
    frames = len(capture.motion.seen)
    return capture.cut(0, frames // 2), capture.cut(frames // 2, frames)


def style_of(engine: Engine, capture: Capture, with_sound: bool = True) -> styles.Style:
    samples = capture.samples if with_sound else capture.samples[:0]
    return of_footage(engine, capture.motion, samples, capture.name)


def in_style_of(style: styles.Style, engine: Engine, samples: Floats, seed: int = 0) -> Performance:
    with tempfile.TemporaryDirectory() as folder:
        style_library.save(style, path := Path(folder) / f"reference{style_library.SUFFIX}")
        return engine.perform(samples, replace(EXPRESSIVE, style=str(path), seed=seed))


def opening_spread_mm(performance: Performance, strength: float = 1) -> float:
    face = mix(performance, performance.times, Settings(style_strength=strength))
    return float(REFERENCE.gap_mm(face.weights).clip(0).std())


def real_spread_mm(capture: Capture) -> float:
    return float(REFERENCE.gap_mm(capture.motion.weights[capture.motion.seen]).clip(0).std())


def head_speed(head: Floats) -> Floats:
    """In degrees a second, with a tracker's tremor taken out of ours and theirs alike."""
    return np.degrees(np.linalg.norm(np.diff(styles.steadied(head), axis=0), axis=1)) * RATE


def _head_range(head: Floats) -> float:
    return float(np.degrees(np.linalg.norm(np.subtract(*np.percentile(head, [95, 5], axis=0)))))


def _matching(engine: Engine, captures: list[Capture]) -> None:
    pairs = [halves(each) for each in captures if len(each.motion.seen) > 3 * RATE]
    first, second = (
        torch.tensor(
            np.stack([engine.expressive.encode(style_of(engine, x, False)) for x in side])
        )[:, :LEARNED]
        for side in zip(*pairs, strict=True)
    )
    likeness, own = (
        torch.cosine_similarity(first[:, None].float(), second.float(), dim=2),
        torch.arange(len(first)),
    )
    right = int((likeness.argmax(dim=0) == own).sum() + (likeness.argmax(dim=1) == own).sum())
    print(f"Halves matched: {right} of {2 * len(own)}, which is {right / 2:.1f}x chance")


def _amplitude(engine: Engine, captures: list[Capture], with_sound: bool) -> None:
    rows, strengths = [], (0, 0.5, 1, 1.5, 2)
    for first, second in (halves(each) for each in captures if len(each.motion.seen) > 3 * RATE):
        styled = in_style_of(style_of(engine, first, with_sound), engine, second.samples)
        plain = opening_spread_mm(engine.perform(second.samples, EXPRESSIVE))
        rows.append([real_spread_mm(second), plain])
        rows[-1] += [opening_spread_mm(styled, strength) for strength in strengths]
    real, plain, *styled_mm = np.transpose(rows)
    without, given = np.abs(plain - real), np.abs(styled_mm[2] - real)
    print(
        f"Error in the opening's spread: {without.mean():.2f} mm with no style, {given.mean():.2f} "
        f"with the first half's; nearer for {(given < without).sum()} of {len(real)}"
    )
    steps = np.sign(np.diff(styled_mm, axis=0))
    print(f"Spread at strengths {strengths}:", np.mean(styled_mm, axis=1).round(2), end="; ")
    print(f"steady for {(steps == steps[0]).all(axis=0).sum()}; real {real.mean():.2f} mm")


def _head(engine: Engine, captures: list[Capture], speakers: list[Capture]) -> None:
    takes = [
        (engine.perform(each.samples, replace(EXPRESSIVE, seed=seed)).head[:-1], each.motion)
        for each, seed in itertools.product(captures, _SEEDS)
    ]
    real = [each.motion.head[each.motion.seen] for each in speakers]
    for name, measure in (("speed", lambda head: head_speed(head).mean()), ("range", _head_range)):
        for who, heads in (("takes", [head for head, _ in takes]), ("speakers", real)):
            spread = np.percentile([measure(head) for head in heads], [0, 50, 100]).round(1)
            print(f"Head {name} of {who}, in degrees (least, median, most): {spread}")
    random = np.random.default_rng(0)
    aligned = [beat_alignment(head, motion.head, motion.seen) for head, motion in takes]
    shuffled = [
        beat_alignment(np.roll(head, shift, axis=0), motion.head, motion.seen)
        for head, motion in takes
        for shift in random.integers(RATE // 2, len(head) - RATE // 2, 20)
    ]
    print(f"Beat alignment {np.nanmean(aligned):.3f}; shifted in time {np.nanmean(shuffled):.3f}")


def _joins(engine: Engine, captures: list[Capture]) -> None:
    speech, speeds = np.concatenate([each.samples for each in captures]), []
    # Each take starts elsewhere in the speech, so that the joins fall on other words.
    for seed in range(24):
        take = engine.perform(speech[seed * 7 * FRAME_SAMPLES :], replace(EXPRESSIVE, seed=seed))
        speed = np.degrees(np.linalg.norm(np.diff(take.head, axis=0), axis=1)) * RATE
        joins = _shared(-(-len(take.head) // TOKEN)).repeat(TOKEN)[: len(speed)]
        speeds.append((speed[joins].mean(), speed[~joins].mean()))
    (at_joins, elsewhere), error = (
        np.mean(speeds, axis=0),
        np.diff(speeds).std() / len(speeds) ** 0.5,
    )
    print(f"Head speed at window joins {at_joins:.2f}, elsewhere {elsewhere:.2f} (± {error:.2f})")


def _shared(tokens: int) -> np.ndarray:
    """Where two windows are cross-faded."""
    number = itertools.count()
    (window,) = replace(WINDOWS, batch=1).run(lambda x: [x + next(number)], np.zeros((tokens, 1)))
    return np.abs(window - window.round())[:, 0] > 1e-3


def _presets(engine: Engine, captures: list[Capture]) -> None:
    speech = np.concatenate([each.samples for each in captures])
    print("Preset      opening mm  width mm  brows up  down  head range  speed")
    for name in styles.PRESETS:
        take = engine.perform(speech, replace(EXPRESSIVE, style=name))
        _, width, _, up, down, *_ = styles.measure(take.neutral + take.style, take.head).T
        print(
            f"{name:11} {opening_spread_mm(take):10.1f} {width.std():9.1f} {up.mean():9.2f} "
            f"{down.mean():5.2f} {_head_range(take.head):11.1f} {head_speed(take.head).mean():6.1f}"
        )


if __name__ == "__main__":
    main()
