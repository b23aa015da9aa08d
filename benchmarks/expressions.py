"""The figures of the emotions and of pose to pose.

python benchmarks/expressions.py lips DATA     the judge's adults, in each emotion and pose to pose
python benchmarks/expressions.py auto DATA     Auto, on the dev rows of the speech corpus
python benchmarks/expressions.py actors DATA   Auto, leaving out each training actor in turn

DATA holds judge/dev.json, corpus/ and heads/ict_head.npz.
"""

import argparse
import json
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import lipscore
import numpy as np
import torch

from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.engines.emotion import suggest
from lipwright.motion.arkit import SHAPES
from lipwright.motion.face import mix
from lipwright.motion.performance import RATE, Floats, Performance
from lipwright.motion.phones import SILENCE, Span, is_speech
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import EMOTIONS, Settings
from lipwright.training import emotion
from lipwright.training.corpus import read_index
from lipwright.training.pipeline import Pipeline

_FIGURES = ("pbm_shut", "fv_near", "vowel_open", "round_auc", "round_mm", "overlap")
_POSED = Settings(pose_to_pose=True)
CASES = {  # Settings, frames a second, and how many of them each key is held for.
    "neutral": (Settings(), 30, 1),
    **{name: (Settings(emotion=name), 30, 1) for name in ("auto", *EMOTIONS)},
    "posed": (_POSED, 30, 1),
    "posed, 24 fps": (_POSED, 24, 1),
    "posed, on twos": (_POSED, 30, 2),
    "posed, 24 fps on twos": (_POSED, 24, 2),
    "posed, 24 fps on twos, lead 2": (replace(_POSED, pose_lead=2), 24, 2),
    "posed, 24 fps on twos, joy": (replace(_POSED, emotion="joy"), 24, 2),
    "posed, 24 fps, hold 3": (replace(_POSED, pose_hold=3), 24, 1),
}


def judged(
    takes: list[tuple[Performance, dict]],
    head: lipscore.Head,
    settings: Settings,
    fps: int,
    step: int,
) -> dict[str, float]:
    lips = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "take.json")
        for performance, clip in takes:
            times = frame_times(clip["seconds"], fps)
            # As in Blender, a pose that is held is taken from the middle of its hold.
            weights = mix(performance, times[::step] + (step - 1) / 2 / fps, settings).weights
            weights = weights.repeat(step, axis=0)[: len(times)].tolist()
            take = {"exportFps": lipscore.FPS, "facsNames": SHAPES, "weightMat": weights}
            path.write_text(json.dumps(take))
            measured = head.lips(path, len(times) / lipscore.FPS)
            lips.append((replace(measured, time=times), clip["phones"]))
    return lipscore.against_phones(lips)


def lips(data: Path) -> None:
    engine, head = Engine(), lipscore.Head(data / "heads/ict_head.npz")
    takes = [
        (engine.perform(read_audio(data / "corpus" / clip["path"]), Settings()), clip)
        for clip in json.loads((data / "judge/dev.json").read_bytes()).values()
        if clip["group"] == "adults"
    ]
    print(f"| {len(takes)} clips |", *(f"{name} |" for name in _FIGURES))
    for name, case in CASES.items():
        scores = judged(takes, head, *case)
        print(f"| {name} |", *(f"{scores[each]:.3f} |" for each in _FIGURES), flush=True)


def called(layer: Floats) -> str:
    """The emotion that shows most, however faintly and briefly."""
    return EMOTIONS[layer.sum(axis=0).argmax()] if layer.any() else "neutral"


def auto(data: Path) -> None:
    engine, calls = Engine(), defaultdict(list)
    for clip in read_index(data / "corpus/speech", "dev"):
        take = engine.perform(read_audio(clip.path), Settings(engine="precise"))
        calm = ~take.emotion[is_speech(take.phones, take.times)].any(axis=1)
        calls[clip.collection].append((clip, called(take.emotion), calm))
    acted = calls.pop("emodb")
    _report([(clip.speaker, clip.emotion, call) for clip, call, _ in acted])
    for collection, rows in calls.items():
        _, names, calm = zip(*rows, strict=True)
        print(
            f"{collection}: {names.count('neutral') / len(names):.1%} of {len(names)} clips wholly"
            f" neutral, and {np.concatenate(calm).mean():.1%} of the speech"
        )
    features = np.random.default_rng(0).standard_normal((1, 60 * RATE, 768), np.float32)
    phones = [Span(n / 10, (n + 1) / 10, SILENCE if n % 30 > 24 else "AA") for n in range(600)]
    taken = []
    for _ in range(20):
        started = time.process_time()
        suggest(engine.backend.network("emotion")(features)[0][0], phones)
        taken.append(time.process_time() - started)
    print(f"A minute of sound takes {1000 * np.median(taken):.1f} ms of CPU time")


def actors(data: Path, cache: Path | None) -> None:
    pipeline = Pipeline(data / "corpus", None, cache)
    tape, heard, calls = pipeline.speech, pipeline.emotion_voices, []
    numbers, as_recorded = np.unique(heard["clip"], return_index=True)
    for actor in sorted({tape.clips[number].speaker for number in numbers}):
        emotion_classifier = emotion.train_classifier(tape, heard, [actor])
        for number, row in zip(numbers, as_recorded, strict=True):
            if (clip := tape.clips[number]).speaker == actor:
                scores = (
                    emotion_classifier(torch.tensor(heard["means"][row]).float()).detach().numpy()
                )
                frames = int(np.diff(tape.starts)[number])
                layer = suggest(np.tile(scores, (frames, 1)), [Span(0, frames / RATE, "AA")])
                calls.append((actor, clip.emotion, called(layer)))
    _report(calls)


def _report(calls: list[tuple[str, str, str]]) -> None:
    groups = defaultdict(list)
    for actor, label, call in calls:
        for group in ("all", actor, *["all but boredom"] * (label != "boredom")):
            groups[group].append(call == emotion.LABELS[label])
    for group, right in groups.items():
        print(f"{group}: {np.mean(right):.1%} of {len(right)}")
    for label in emotion.LABELS:
        print(f"  {label}:", dict(Counter(call for _, own, call in calls if own == label)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("lips", "auto", "actors"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="training's cache, for `actors`")
    options = parser.parse_args()
    if options.what == "actors":
        actors(options.data, options.cache)
    else:
        (lips if options.what == "lips" else auto)(options.data)
