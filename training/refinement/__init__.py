"""The second half of training: a lighter encoder, and ears for acted voices and other languages.

It starts from a whole set of weights, whose encoder, listener and decoder are its teachers.
"""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...inference.engines.actor_decoders import hearing_id
from ...inference.networks import weights
from ...inference.networks.encoder import Encoder
from ...inference.networks.graphs import KINDS
from ...inference.networks.layout import MOUTH
from ...inference.networks.listener import Listener
from ...inference.stored import read_weights
from .. import baum_welch, precise
from ..cache import Array
from ..corpus import Tape, fingerprint, read_index
from ..features import encoder_id
from ..groundwork import Groundwork
from ..stock import read_encoder
from . import carrying, detection, pruning, scaling, tuning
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
_ROUND_STEPS = (250, 650)
"""Of each round of Baum-Welch. The second aligns the speech with what the first has learned."""
_IN_INTEGERS = ("layers.", "front_end.blocks.", "front_end.project.")
_UNCHANGED = ("style", "expressive")
"""They hear a mouth, and not the features."""


class Refinement:
    def __init__(self, groundwork: Groundwork, start: Path) -> None:
        self._start, self._music = start, groundwork.music
        self._old_id = hearing_id(read_weights(start / "listener.safetensors"))
        has_acting = (groundwork.folder / "acting").exists()
        acted = read_index(groundwork.folder / "acting") if has_acting else []
        cache = groundwork.first_run.cache.inside(f"refining-{self._old_id}-{fingerprint(acted)}")
        self.run = replace(groundwork.first_run, cache=cache)
        tapes = [groundwork.speech, *([Tape("acting", acted, cache)] if acted else [])]
        self.tape = Material(tapes, cache)
        self._spoken = np.array([clip.is_spoken for clip in self.tape.clips])
        self._used = ~np.array([is_held_out(clip) for clip in self.tape.clips])
        # A corpus of a few speakers cannot spare any.
        self._used |= (self._used & self._spoken).sum() < self._spoken.sum() / 2

    def train(self, folder: Path) -> list[Path]:
        run, old_listener, encoder = self.run, self._old("listener"), self.encoder()
        new_id, path = encoder_id(encoder), run.cache.folder / "encoder.safetensors"
        matrices = {name for name, each in encoder.state_dict().items() if each.dim() == 2}
        large = {name for name in matrices if name.startswith(_IN_INTEGERS)}
        weights.save(path, encoder, encoder.size, new_id, large)
        # Rounded as it is stored, so that the rest are fitted to the features that users get.
        hearing = self.hearing(weights.load(path, Encoder)[0].to(run.device.name))

        networks = {name: self._old(name) for name in ("emotion", "sync", "streaming", *_UNCHANGED)}
        features_map, upgrade = carrying.maps_to_old(
            run, hearing, old_listener, self.tape, self._features, np.flatnonzero(self._spoken)
        )
        carrying.fold(features_map, networks["emotion"].scores)
        carrying.fold(features_map, networks["sync"].sound[0])
        aligned = self._aligned(len(_ROUND_STEPS) - 1, hearing.listener)
        stage = Stage(self.tape, aligned, self._music, np.ones_like(self._used))
        carrying.tune_streaming(run, networks["streaming"], hearing, stage)

        networks |= {"listener": hearing.listener, "precise": hearing.decoder}
        sizes = {name: read_weights(self._start / f"{name}.safetensors").size for name in networks}
        networks |= {"detector": hearing.detector, "upgrade": upgrade}
        sizes |= {"detector": detection.SIZE, "upgrade": {"old_hearing": self._old_id}}
        for name, network in networks.items():
            weights.save(folder / f"{name}.safetensors", network, sizes[name], new_id)
        weights.save(folder / path.name, encoder, encoder.size, new_id, large)
        return [folder / f"{name}.safetensors" for name in ("encoder", *networks)]

    def encoder(self) -> Encoder:
        run, size = self.run, self._teacher.size["front_end"]
        encoder = Encoder(size, LAYERS, scaling.WIDTH).to(run.device.name)
        encoder.front_end = self._teacher.front_end
        encoder.layers.load_state_dict({name: run.tensor(x) for name, x in self._pruned().items()})
        clips = np.flatnonzero(self._used & self._spoken)
        pruning.repair(run, encoder, self.tape, self._features, clips)
        encoder.scaler = scaling.train_scaler(run, self.tape, self._used, size["bands"])
        return encoder

    def hearing(self, encoder: Encoder) -> tuning.Hearing:
        run, listener, used = self.run, self._old("listener"), self._used
        detector = detection.train_detector(run, self._first_stage)
        hearing = tuning.Hearing(encoder, listener, self._old("precise"), detector)
        for number, steps in enumerate(_ROUND_STEPS):
            if number:  # Acted voices are too few to be held out to the end.
                used = used | [bool(clip.kind or clip.emotion) for clip in self.tape.clips]
            aligned = self._aligned(number, listener)
            baum_welch.set_transitions(listener, aligned["occupancy"], aligned["uses"])
            speech = np.flatnonzero(self.tape.per_frame(used & self._spoken))
            targets = tuning.Targets(self._features, self._mouths, aligned["occupancy"], speech)
            stage = Stage(self.tape, aligned, self._music, used)
            tuning.tune(run, f"tuning-{number}", hearing, stage, targets, steps)
        return hearing

    def _old(self, name: str) -> Any:
        network = weights.load(self._start / f"{name}.safetensors", KINDS[name])[0]
        return network.to(self.run.device.name)

    @cached_property
    def _teacher(self) -> Encoder:
        return read_encoder(self._start).to(self.run.device.name)

    @cached_property
    def _features(self) -> Array:
        return self.run.cache.arrays(
            "taught-features", lambda: taught_features(self.run, self._teacher, self.tape)
        )["features"]

    @cached_property
    def _mouths(self) -> Array:
        def make() -> dict[str, Array]:
            listener, decoders = self._old("listener"), [self._old("precise")]
            occupancy = self._aligned(0, listener)["occupancy"]
            mouth = np.zeros((len(self.tape), len(MOUTH)), np.float32)
            for frames in map(self.tape.frames, np.flatnonzero(self._spoken)):
                features, script = self._features[frames], occupancy[frames]
                mouth[frames] = precise.predict(self.run, listener, decoders, features, script)
            return {"mouth": mouth}

        return self.run.cache.arrays("taught-mouths", make)["mouth"]

    def _aligned(self, number: int, listener: Listener) -> dict[str, Array]:
        return self.run.cache.arrays(
            f"aligned-{number}",
            lambda: baum_welch.expect(self.run, listener, self.tape, self._features),
        )

    @cached_property
    def _first_stage(self) -> Stage:
        return Stage(self.tape, self._aligned(0, self._old("listener")), self._music, self._used)

    def _pruned(self) -> dict[str, Array]:
        run, teacher = self.run, self._teacher

        @torch.no_grad()
        def make() -> dict[str, Array]:
            layers = teacher.layers
            if teacher.size["layers"] != LAYERS:
                random = run.random("calibration")
                entries = [
                    teacher.front_end(run.tensor(self._first_stage.scenes(*group, random).sound))
                    for group in tuning.BATCH * run.scaled(_CALIBRATION_BATCHES)
                ]
                layers = pruning.prune(layers, entries, LAYERS)
            return {name: each.cpu().numpy() for name, each in layers.state_dict().items()}

        return run.cache.arrays("pruned-layers", make)
