"""The second half of training: a lighter encoder, and ears for acted voices and other languages.

It starts from a whole set of weights, whose encoder, listener and decoder are its teachers.
"""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ...inference.networks import weights
from ...inference.networks.encoder import Encoder
from ...inference.networks.graphs import KINDS
from ...inference.stored import read_weights
from .. import baum_welch, precise
from ..cache import Array
from ..groundwork import Corpus
from ..stock import read_encoder
from . import carrying, detection, pruning, tuning
from .material import Material, taught_features
from .scenes import Stage, is_held_out

LAYERS = [
    {"hidden": 1280, "heads": 8, "head_width": 24},
    {"hidden": 1152, "heads": 7, "head_width": 40},
    {"hidden": 1088, "heads": 6, "head_width": 40},
    {"hidden": 896, "heads": 6, "head_width": 48},
]
"""What is left of wav2vec2's layers, which have 3,072 units and 12 heads of 64."""
_CALIBRATION_BATCHES = 26
_ROUND_STEPS = (250, 600)
"""Of each round of Baum-Welch. The second aligns the speech with what the first has learned."""


class Refinement:
    def __init__(self, groundwork: Groundwork, start: Path) -> None:
        self.start, self._groundwork = start, groundwork
        self.teacher, self._teacher_size = read_encoder(start)
        self._listener = read_weights(start / "listener.safetensors")
        run, tapes = groundwork.first_run, [groundwork.speech, *groundwork.acting]
        name = f"refining-{self._listener.hearing_id}-{fingerprint(tapes[-1].clips)}"
        self.run = replace(run, cache=run.cache.inside(name))
        self.tape = Material(tapes, self.run.cache)

    def train(self, folder: Path) -> list[Path]:
        run, hearing = self.run, self.hearing()
        stored = {"encoder": (hearing.encoder, {**self._teacher_size, "layers": LAYERS})}
        # Rounded as it is stored, so that the rest are fitted to the features that users get.
        path = run.cache.folder / "encoder.safetensors"
        weights.save(path, *stored["encoder"], "", _matrices(hearing.encoder))
        hearing.encoder.load_state_dict(weights.load(path, Encoder)[0].state_dict())
        encoder_id = f"{wav2vec2.DIGEST}-{read_weights(path).digest()}"

        networks = self._carried(hearing) | {"listener": hearing.listener, "precise": hearing.decoder}
        sizes = {name: read_weights(self.start / f"{name}.safetensors").size for name in networks}
        return []
