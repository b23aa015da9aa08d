"""How many of the 100 directions in directions.tsv move their measure the right way.

    python benchmarks/directions.py [../shared]

They were written before the text tower's descriptions, and share no adjective with those. The
baseline looks each word up in the descriptions, with the same grammar and the same endings. Given
the shared folder, it also scores the judge's `adults` for pbm_shut under the hardest directions.
"""

import csv
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.motion import manners, text_tower
from lipwright.motion.arkit import columns
from lipwright.motion.face import Face, mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.performance import Floats, Performance
from lipwright.motion.phones import BILABIALS, Span
from lipwright.motion.sampling import frame_times
from lipwright.options.settings import Settings
from lipwright.training.directions import read_descriptions

HERE = Path(__file__).parent
SHAPES = {
    "smile": "mouthSmile",
    "frown": "mouthFrown",
    "brows_down": "browDown",
    "eyes_wide": "eyeWide",
    "sneer": "noseSneer",
}
LEAST_WEIGHT, LEAST_SHARE, SHUT_MM = 0.05, 0.05, 1.5
HARDEST = (
    "very happy, very loud",
    "very surprised, terrified",
    "very tired, mumbling",
    "very disgusted, furious",
    "jaw=2, lips=2, joy=1, surprise=1, fear=1, smoothing=1",
    "jaw=2, lips=0.4, anger=1, disgust=1, smoothing=1",
)


class Keywords:
    def __init__(self) -> None:
        descriptions, self.vectors = read_descriptions()
        self.vocabulary, self.votes = text_tower.load().vocabulary, defaultdict(Counter)
        for manner, texts in enumerate(descriptions.values()):
            for text in texts:
                for row in (rows := text_tower.rows_of(text, self.vocabulary)):
                    self.votes[row][manner] += 1 / len(rows)

    def manner(self, text: str) -> Floats | None:
        votes = sum(
            (self.votes[row] for row in text_tower.rows_of(text, self.vocabulary)), Counter()
        )
        del votes[0]
        return self.vectors[votes.most_common(1)[0][0]] if votes else None


def change(measure: str, plain: Face, directed: Face) -> float:
    """In units of the least that counts."""
    if measure in SHAPES:
        shapes = columns(SHAPES[measure])
        return (directed.weights - plain.weights)[:, shapes].mean() / LEAST_WEIGHT
    before, after = (
        face.head.std(axis=0).sum() if measure == "head" else REFERENCE.gap_mm(face.weights).std()
        for face in (plain, directed)
    )
    return (after / before - 1) / LEAST_SHARE


def score(take: Performance, rows: list[dict[str, str]]) -> tuple[list[str], float]:
    """The directions that fail, and the least share of p, b and m that shut under any."""
    times = frame_times(take.seconds, 30)
    plain, failed, shut = mix(take, times, Settings()), [], []
    for row in rows:
        face = mix(take, times, Settings(direction=row["direction"]))
        if change(row["measure"], plain, face) * (1 if row["way"] == "more" else -1) < 1:
            failed.append(row["direction"])
        shut.append(np.mean(closures(face, take.phones)))
    return failed, min(shut)


def closures(face: Face, phones: Sequence[Span]) -> list[bool]:
    """Whether the lips shut on each p, b and m."""
    gap_mm = REFERENCE.gap_mm(face.weights)
    return [
        gap_mm[(face.times >= start - 0.02) & (face.times <= end + 0.02)].min() <= SHUT_MM
        for start, end, phone in phones
        if phone in BILABIALS
    ]


def judge(shared: Path, engine: Engine) -> None:
    """With no script, against the judge's own phone times."""
    shut = defaultdict(list)
    for clip in json.loads((shared / "judge" / "dev.json").read_text("utf-8")).values():
        if clip["group"] == "adults":
            take = engine.perform(read_audio(shared / "corpus" / clip["path"]), Settings())
            for direction in ("", *HARDEST):
                face = mix(take, frame_times(take.seconds, 30), Settings(direction=direction))
                shut[direction] += closures(face, clip["phones"])
    for direction, each in shut.items():
        print(f"pbm_shut {np.mean(each):.3f} of {len(each)}: {direction or 'no direction'}")


def main() -> None:
    with (HERE / "directions.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    line = HERE.parent / "demo" / "line.flac"
    script = line.with_suffix(".txt").read_text("utf-8")
    engine = Engine()
    if sys.argv[1:]:
        judge(Path(sys.argv[1]), engine)
    take = engine.perform(read_audio(line), Settings(transcript=script))
    failed, shut = score(take, rows)
    print(f"Text tower: {len(rows) - len(failed)} of {len(rows)}. Least pbm_shut: {shut:.2f}")
    print("Failed:", "; ".join(failed))
    keywords = Keywords()
    text_tower.load = lambda: keywords
    manners.understand.cache_clear()
    print(f"Keywords: {len(rows) - len(score(take, rows)[0])} of {len(rows)}")


if __name__ == "__main__":
    main()
