"""How one speaker's voice prints vary, by which Split by Voice scales them.

    python -m lipwright.training.voices CORPUS OUT.npz

Acted speech counts for most, since it is an actor's range that gets taken for a second person.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..inference import voice_prints
from ..inference.audio import read_audio
from ..inference.rates import FRAME_SAMPLES
from .cache import Array

_SHARES = {"emodb": 0.7, "librispeech": 0.15, "speechocean": 0.15}
_SPEAKERS, _SECONDS, _SHORTEST_FRAMES = 16, 150, 20
_SPEECH_DB = 28
"""Frames within this of a clip's loud ones are taken for speech."""


def train(corpus: Path) -> dict[str, Array]:
    clips: dict[str, dict[str, list[Path]]] = {name: defaultdict(list) for name in _SHARES}
    seconds: dict[str, float] = defaultdict(float)
    with (corpus / "speech" / "index.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            name, speaker = row["path"].partition("/")[0], row["speaker"]
            if name in clips and row["split"] == "train" and seconds[speaker] < _SECONDS:
                clips[name][speaker].append(corpus / "speech" / row["path"])
                seconds[speaker] += float(row["seconds"])
    within = sum(
        share * np.mean([*map(_covariance, [*clips[name].values()][:_SPEAKERS])], axis=0)
        for name, share in _SHARES.items()
    )
    variances, axes = np.linalg.eigh(within)
    scaling = (axes / np.sqrt(variances)).astype(np.float32)
    return {"scaling": scaling, "version": np.array(voice_prints.FORMAT_VERSION)}


def _covariance(paths: list[Path]) -> Array:
    prints = []
    for samples in map(read_audio, paths):
        frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
        power = np.square(frames).mean(axis=1)
        least = max(np.quantile(power, 0.95) / 10 ** (_SPEECH_DB / 10), 4 * np.quantile(power, 0.1))
        if pieces := [
            p for p in voice_prints.pieces_of(power > least) if len(p) > _SHORTEST_FRAMES
        ]:
            prints.append(voice_prints.prints_of(samples, pieces))
    return np.cov(np.vstack(prints).T)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure how one speaker's voice prints vary.")
    parser.add_argument("corpus", type=Path, help="a folder with speech/index.tsv")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    np.savez(options.out, **train(options.corpus))
