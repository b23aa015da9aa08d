"""Training the emotion classifier, from the clips whose emotion the index gives."""

from collections.abc import Collection

import librosa
import numpy as np
import torch

from ..inference.engines.emotion import HEARD
from ..inference.networks import wav2vec2
from ..inference.networks.emotion import EmotionClassifier
from ..inference.phones.states import SILENT_STATES
from ..inference.rates import FRAME_SAMPLES, SAMPLE_RATE
from .augmentation import acoustics
from .cache import Array
from .corpus import Tape
from .features import Features

LABELS = {name: name for name in HEARD} | {"boredom": "neutral"}
"""What each of the index's emotions is heard as. There is no bored face."""

_COPIES = 5
_SIZE_SPREAD = 0.14
"""The spread of a copy's log speed. More would turn one emotion's pitch and pace into another's."""
_RIDGE = float(wav2vec2.WIDTH)


def voices(features: Features, tape: Tape, occupancy: Array) -> dict[str, Array]:
    """The `means` of each labelled `clip`'s speech: as recorded, then as other voices elsewhere."""
    run = features.run

    def mean(clip: int, copy: int) -> Array:
        frames, random = tape.frames(clip), run.random(f"emotion-{copy}", clip)
        sound, speech = tape.sound(frames), 1 - occupancy[frames][:, SILENT_STATES].sum(axis=1)
        if copy:
            rate = SAMPLE_RATE * np.exp(random.uniform(-_SIZE_SPREAD, _SIZE_SPREAD))
            sound = librosa.resample(sound, orig_sr=rate, target_sr=SAMPLE_RATE, res_type="soxr_lq")
            sound = acoustics.record(sound[: len(sound) // FRAME_SAMPLES * FRAME_SAMPLES], random)
        heard = features.encoder(run.tensor(sound[None]))[0].float().cpu().numpy()
        speaking = speech[np.arange(len(heard)) * len(speech) // len(heard)] > 0.5
        means: Array = np.average(heard, axis=0, weights=speaking + 1e-6)
        return means

    @torch.inference_mode()
    def make() -> dict[str, Array]:
        labelled = [number for number, clip in enumerate(tape.clips) if clip.emotion in LABELS]
        rows = [(clip, copy) for copy in range(run.scaled(_COPIES)) for clip in labelled]
        means = np.array([mean(*row) for row in rows]).reshape(-1, wav2vec2.WIDTH)
        return {"means": means, "clip": np.array([clip for clip, _ in rows], np.intp)}

    return run.cache.arrays("emotion-voices", make)


def train_classifier(
    tape: Tape, heard: dict[str, Array], hidden_speakers: Collection[str] = ()
) -> EmotionClassifier:
    """Ridge regression. From a corpus with no emotions it learns to call everything neutral."""
    clips = [tape.clips[number] for number in heard["clip"]]
    used = [row for row, clip in enumerate(clips) if clip.speaker not in hidden_speakers]
    weight, bias = np.zeros((wav2vec2.WIDTH, len(HEARD))), np.eye(len(HEARD))[0]
    if used:
        means = heard["means"][used].astype(np.float64)
        truth = np.eye(len(HEARD))[[HEARD.index(LABELS[clips[row].emotion]) for row in used]]
        centre, spread = means.mean(axis=0), means.std(axis=0) + 1e-6
        scaled = (means - centre) / spread
        normal = scaled.T @ scaled + _RIDGE * np.eye(wav2vec2.WIDTH)
        weight = np.linalg.solve(normal, scaled.T @ truth) / spread[:, None]
        bias = truth.mean(axis=0) - centre @ weight
    emotion_classifier = EmotionClassifier()
    emotion_classifier.scores.load_state_dict(
        {"weight": torch.tensor(weight.T), "bias": torch.tensor(bias)}
    )
    return emotion_classifier.eval()
