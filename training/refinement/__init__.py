"""The second half of training: a lighter encoder, and ears for acted voices and other languages.

It starts from a whole set of weights, whose encoder, listener and decoder are its teachers.
"""

import copy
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
from ...inference.stored import read_weights
from .. import baum_welch, emotion, precise
from ..cache import Array
from ..corpus import Tape, fingerprint, read_index
from ..features import Features, encoder_id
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
_ROUND_STEPS = (500, 3000)
"""The steps of each round of Baum-Welch. The second aligns the speech by what the first learned."""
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
        # Acted voices are too few to be held out to the end.
        self._used_last = self._used | [bool(x.kind or x.emotion) for x in self.tape.clips]

    def train(self, folder: Path) -> list[Path]:
        run, encoder = self.run, self.pruned_encoder()
        hearing = tuning.Hearing(encoder, self._old("listener"), self._old("precise"))
        aligned, stage = self.tune(hearing)
        new_id, path = encoder_id(encoder), run.cache.folder / "encoder.safetensors"
        matrices = {name for name, each in encoder.state_dict().items() if each.dim() == 2}
        large = {name for name in matrices if name.startswith(_IN_INTEGERS)}
        weights.save(path, encoder, encoder.size, new_id, large)
        # Rounded as it is stored, so that the rest are fitted to the features that users get.
        hearing = hearing._replace(encoder=weights.load(path, Encoder)[0].to(run.device.name))

        detector = detection.train_detector(run, self._first_stage)
        detection.teach_features(run, detector, hearing.encoder, stage)
        networks = {name: self._old(name) for name in ("sync", "streaming", *_UNCHANGED)}
        passages = self._passages(self._used_last)
        features_map, upgrade = carrying.maps_to_old(run, hearing, self._old("listener"), passages)
        carrying.fold(features_map, networks["sync"].sound[0])
        carrying.tune_streaming(run, networks["streaming"], hearing, stage, aligned["occupancy"])

        networks |= {"listener": hearing.listener, "precise": hearing.decoder}
        sizes = {name: read_weights(self._start / f"{name}.safetensors").size for name in networks}
        # Through the map, the old classifier would lose much of what tells emotions apart.
        voices = emotion.voices(Features(run, hearing.encoder), self.tape, aligned["occupancy"])
        networks["emotion"] = emotion.train_classifier(self.tape, voices)
        networks |= {"detector": detector, "upgrade": upgrade}
        sizes |= {
            "emotion": {},
            "detector": detection.SIZE,
            "upgrade": {"old_hearing": self._old_id},
        }
        for name, network in networks.items():
            weights.save(folder / f"{name}.safetensors", network, sizes[name], new_id)
        weights.save(folder / path.name, encoder, encoder.size, new_id, large)
        return [folder / f"{name}.safetensors" for name in ("encoder", *networks)]

    def pruned_encoder(self) -> Encoder:
        run, size = self.run, self._teacher.size["front_end"]
        encoder = Encoder(size, LAYERS, scaling.WIDTH).to(run.device.name)
        encoder.front_end = copy.deepcopy(self._teacher.front_end)
        encoder.layers.load_state_dict({name: run.tensor(x) for name, x in self._pruned().items()})
        pruning.repair(run, encoder, self._passages(self._used))
        encoder.scaler = scaling.train_scaler(run, self.tape, self._used, size["bands"])
        encoder.scaler.requires_grad_(False)
        return encoder

    def tune(self, hearing: tuning.Hearing) -> tuple[dict[str, Array], Stage]:
        """Returns the alignment and the stage of the last round."""
        run, tape, (encoder, listener, _) = self.run, self.tape, hearing

        def realigned() -> dict[str, Array]:
            features = taught_features(run, encoder, tape)["features"]
            return baum_welch.expect(run, listener, tape, features)

        for number, steps in enumerate(_ROUND_STEPS):
            used = self._used_last if number else self._used
            aligned = run.cache.arrays(f"aligned-{number}", realigned) if number else self._aligned
            baum_welch.set_transitions(listener, aligned["occupancy"], aligned["uses"])
            targets = tuning.Targets(self._passages(used), self._mouths, aligned["occupancy"])
            stage = Stage(tape, aligned, self._music, used)
            tuning.tune(run, f"tuning-{number}", hearing, stage, targets, steps)
        return aligned, stage

    def _passages(self, used: Array) -> pruning.Passages:
        clips = np.flatnonzero(used & self._spoken)
        return pruning.Passages(self.run, self.tape, self._features, clips)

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
            tape, script = self.tape, self._aligned["occupancy"]
            listener, decoders = self._old("listener"), [self._old("precise")]
            mouth = np.zeros((len(tape), len(MOUTH)), np.float32)
            for frames in map(tape.frames, np.flatnonzero(self._spoken)):
                heard = self._features[frames], script[frames]
                mouth[frames] = precise.predict(self.run, listener, decoders, *heard)
            return {"mouth": mouth}

        return self.run.cache.arrays("taught-mouths", make)["mouth"]

    @cached_property
    def _aligned(self) -> dict[str, Array]:
        return self.run.cache.arrays(
            "aligned-0",
            lambda: baum_welch.expect(self.run, self._old("listener"), self.tape, self._features),
        )

    @cached_property
    def _first_stage(self) -> Stage:
        return Stage(self.tape, self._aligned, self._music, self._used)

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
