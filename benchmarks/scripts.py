"""Scripts in other languages, and who speaks when.

    python benchmarks/scripts.py ../shared languages
    python benchmarks/scripts.py ../shared speakers

`languages` gives each of the judge's `languages` clips its own text, and then the text of the next
clip in its language, with no language named. `speakers` has two LibriSpeech dev readers take turns
for ten minutes, at one level, with a third of a second between them.
"""

import argparse
import csv
import json
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np

from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.inference.worker.tasks import Job, turns
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import RATE, Floats
from lipwright.motion.phones import Span, index_at, is_speech
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import Settings

SHUT_MM, REST_MM, CLOSURE_FRAMES, FPS = 1.5, 3.0, 9, 30
DIALOGUE_SECONDS = 600


def count_closures(gap_mm: Floats) -> int:
    """As voicescore.py counts them."""
    opened = np.flatnonzero(gap_mm >= REST_MM)
    shut = np.flatnonzero(gap_mm <= SHUT_MM)
    reopened, firsts = np.unique(np.searchsorted(opened, shut), return_index=True)
    counts = (reopened > 0) & (reopened < len(opened))
    return int((opened[reopened[counts]] - shut[firsts[counts]] <= CLOSURE_FRAMES).sum())


def languages(shared: Path, engine: Engine) -> None:
    clips = defaultdict(list)
    for clip in json.loads((shared / "judge" / "voices.json").read_text("utf-8")).values():
        if clip["group"] == "languages":
            clips[clip["language"]].append(clip)
    rows = {}
    for language, own in clips.items():
        rows[language] = np.zeros(7)
        for clip, other in zip(own, [*own[1:], own[0]], strict=True):
            samples = read_audio(shared / "corpus" / clip["path"])
            take = engine.perform(samples, Settings(transcript=clip["text"]))
            face = mix(take, frame_times(take.seconds, FPS), Settings())
            found, (least, most) = count_closures(REFERENCE.gap_mm(face.weights)), clip["closures"]
            heard = engine.hear(samples).log_posteriors
            wrong = engine.time(Settings(transcript=other["text"]), 0, heard).words
            is_other = other["text"] != clip["text"]
            errors = max(least - found, 0), max(found - most, 0)
            rows[language] += *errors, most, bool(take.words), 1, bool(wrong) and is_other, is_other
    print("language  closure_error  missed  extra  right used  wrong used")
    for name, (missed, extra, most, right, count, wrong, others) in (
        rows | {"all": sum(rows.values())}
    ).items():
        print(
            f"{name:8}  {(missed + extra) / most:13.3f}  {missed / most:6.3f}  {extra / most:5.3f}"
            f"  {right:6.0f}/{count:<3.0f}  {wrong:6.0f}/{others:.0f}"
        )


def speakers(shared: Path, engine: Engine) -> None:
    folder, readers = shared / "corpus" / "speech", defaultdict(list)
    with (folder / "index.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["split"] == "dev" and row["path"].startswith("librispeech"):
                readers[row["speaker"]].append(row)
    two = sorted(readers.values(), key=lambda rows: -sum(float(r["seconds"]) for r in rows))[:2]
    sounds, truth, script = [], [Span(0, 0, "")], []
    for row, name in (pair for rows in zip(*map(cycle, two)) for pair in zip(rows, "AB")):  # noqa: B905
        if (start := truth[-1].end) > DIALOGUE_SECONDS:
            break
        sound = read_audio(folder / row["path"])
        sounds.append(np.pad(0.05 * sound / sound.std(), (0, SAMPLE_RATE // 3)))
        truth.append(Span(start, start + len(sounds[-1]) / SAMPLE_RATE, name))
        script.append(f"{name}: {row['text']}")
    samples = np.concatenate(sounds)
    heard = engine.hear(samples).log_posteriors
    times = np.arange(len(heard) - 2) / RATE
    times = times[is_speech(engine.time(Settings(), 0, heard).phones, times)]

    def speaker_at(spans: list[Span]) -> np.ndarray:
        return np.array([span.name in ("B", "1") for span in spans])[index_at(spans, times)]

    for label, text, voices in (("Names", "\n".join(script), None), ("No script", "", (2, 2))):
        began = time.process_time()
        job = Job(Settings(transcript=text), samples, lambda: engine, lambda *_: None)
        found = [Span(*turn) for turn in turns.run(job, voices)]
        right = np.mean(speaker_at(found) == speaker_at(truth))
        print(f"{label}: {right:.2%} of speech, {time.process_time() - began:.1f} s after hearing")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("what", choices=("languages", "speakers"))
    options = parser.parse_args()
    {"languages": languages, "speakers": speakers}[options.what](options.shared, Engine())
