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
from ...inference.networks.decoder import Decoder
from ...inference.networks.encoder import Encoder
from ...inference.networks.graphs import KINDS
from ...inference.networks.layout import MOUTH
from ...inference.networks.listener import Listener
from ...inference.phones.states import STATE_COUNT
from ...inference.stored import read_weights
from .. import baum_welch, emotion, precise
from ..cache import Array
from ..corpus import Tape, fingerprint, read_index
from ..features import Features, Stretches, encoder_id
from ..footage import tracked_mouths
from ..groundwork import Groundwork
from ..loop import Run
from ..stock import read_encoder
from . import carrying, detection, finishing, pruning, scaling, tuning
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
"""The steps of each round of Baum-Welch.

The second aligns the speech with what the first has learned.
"""
_SAMPLED_CLIPS = 450
_FOOTAGE_EXCERPTS, _SAMPLED_EXCERPTS = 6, 8
_IN_INTEGERS = ("layers.", "front_end.blocks.", "front_end.project.")
_UNCHANGED = ("style", "expressive")
"""They hear a mouth, and not the features."""


class Refinement:
    def __init__(self, groundwork: Groundwork, start: Path) -> None:
        self._start, self._music = start, groundwork.music
        self._old_id = hearing_id(read_weights(start / "listener.safetensors"))
        self._tracks = groundwork.root
        video = groundwork.video.clips
        self._filmed = [clip for clip in video if not clip.is_recited] or video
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
        run, old_listener, encoder = self.run, self._old("listener"), self.encoder()
        new_id, path = encoder_id(encoder), run.cache.folder / "encoder.safetensors"
        matrices = {name for name, each in encoder.state_dict().items() if each.dim() == 2}
        large = {name for name in matrices if name.startswith(_IN_INTEGERS)}
        weights.save(path, encoder, encoder.size, new_id, large)
        # Rounded as it is stored, so that the rest are fitted to the features that users get.
        hearing = self.hearing(weights.load(path, Encoder)[0].to(run.device.name))
        self.finish(hearing)

        networks = {name: self._old(name) for name in ("sync", "streaming", *_UNCHANGED)}
        features_map, upgrade = carrying.maps_to_old(
            run, hearing, old_listener, self._sample, self._taught(self._sample)["features"]
        )
        carrying.fold(features_map, networks["sync"].sound[0])
        stage = Stage(
            self.tape, self._own_alignment(hearing), self._music, np.ones_like(self._used)
        )
        carrying.tune_streaming(run, networks["streaming"], hearing, stage)

        networks |= {"listener": hearing.listener, "precise": hearing.decoder}
        sizes = {name: read_weights(self._start / f"{name}.safetensors").size for name in networks}
        # Through the map, the old classifier would lose much of what tells emotions apart.
        occupancy = self._own_alignment(hearing)["occupancy"]
        voices = emotion.voices(Features(run, hearing.encoder), self.tape, occupancy)
        networks["emotion"] = emotion.train_classifier(self.tape, voices)
        networks |= {"detector": hearing.detector, "upgrade": upgrade}
        sizes |= {
            "emotion": {},
            "detector": detection.SIZE,
            "upgrade": {"old_hearing": self._old_id},
        }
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
        run, listener = self.run, self._old("listener")
        detector = detection.train_detector(run, self._first_stage)
        hearing = tuning.Hearing(encoder, listener, self._old("precise"), detector)
        for number, steps in enumerate(_ROUND_STEPS):
            used = self._used_last if number else self._used
            aligned = self._aligned(number, listener)
            baum_welch.set_transitions(listener, aligned["occupancy"], aligned["uses"])
            speech = np.flatnonzero(self.tape.per_frame(used & self._spoken))
            targets = tuning.Targets(self._features, self._mouths, aligned["occupancy"], speech)
            stage = Stage(self.tape, aligned, self._music, used)
            tuning.tune(run, f"tuning-{number}", hearing, stage, targets, steps)
        return hearing

    def finish(self, hearing: tuning.Hearing) -> None:
        run, tape, used = self.run, self.tape, self._used_last
        features, aligned = self._own(tape, hearing), self._own_alignment(hearing)
        occupancy = aligned["occupancy"]
        baum_welch.set_transitions(hearing.listener, occupancy, aligned["uses"])
        scenes = finishing.encoded_scenes(
            run, hearing.encoder, Stage(tape, aligned, self._music, used)
        )
        teacher = finishing.train_teacher(run, hearing, self.lessons(hearing))
        mouth = run.cache.arrays(
            "own-mouths",
            lambda: _labelled(run, hearing.listener, teacher, tape, features, occupancy),
        )["mouth"]
        hearing.decoder.load_state_dict(teacher.state_dict())
        speech = np.flatnonzero(tape.per_frame(used & self._spoken))
        finishing.finish(run, hearing, scenes, tuning.Targets(features, mouth, occupancy, speech))

    def lessons(self, hearing: tuning.Hearing) -> list[precise.Lesson]:
        """The natural footage, and a sample of the speech as the first decoder labels it."""
        cache, sample = self.run.cache, self._sample
        filmed = Tape("filmed", self._filmed, cache)
        tracked = cache.arrays("filmed-mouths", lambda: tracked_mouths(filmed, self._tracks))

        def lesson(tape: Tape, count: int, mouth: Array, seen: Array) -> precise.Lesson:
            source = Stretches([self._own(tape, hearing)], np.flatnonzero(seen))
            no_script = np.zeros((len(tape), STATE_COUNT), np.float16)
            return precise.Lesson(source, count, mouth, seen, no_script)

        # Minutes of tracked faces are soon memorised, so the first decoder has half the say.
        seen_mouth = (tracked["mouth"] + self._taught(filmed)["mouth"]) / 2
        everywhere = np.ones(len(sample), bool)
        return [
            lesson(filmed, _FOOTAGE_EXCERPTS, seen_mouth, tracked["seen"]),
            lesson(sample, _SAMPLED_EXCERPTS, self._taught(sample)["mouth"], everywhere),
        ]

    @cached_property
    def _sample(self) -> Tape:
        numbers = self.run.random("sample").permutation(np.flatnonzero(self._spoken))
        return Tape(
            "sample", [self.tape.clips[n] for n in numbers[:_SAMPLED_CLIPS]], self.run.cache
        )

    def _taught(self, tape: Tape) -> dict[str, Array]:
        """The `features` and the `mouth` that the first weights give."""

        def make() -> dict[str, Array]:
            features = taught_features(self.run, self._teacher, tape)["features"]
            networks = self._old("listener"), self._old("precise")
            no_script = np.zeros((len(tape), STATE_COUNT), np.float16)
            return {"features": features} | _labelled(
                self.run, *networks, tape, features, no_script
            )

        return self.run.cache.arrays(f"taught-{tape.name}", make)

    def _own(self, tape: Tape, hearing: tuning.Hearing) -> Array:
        return self.run.cache.arrays(
            f"own-{tape.name}", lambda: taught_features(self.run, hearing.encoder, tape)
        )["features"]

    def _own_alignment(self, hearing: tuning.Hearing) -> dict[str, Array]:
        run, tape = self.run, self.tape
        return run.cache.arrays(
            "own-aligned",
            lambda: baum_welch.expect(run, hearing.listener, tape, self._own(tape, hearing)),
        )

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
            listener, decoder = self._old("listener"), self._old("precise")
            occupancy = self._aligned(0, listener)["occupancy"]
            return _labelled(self.run, listener, decoder, self.tape, self._features, occupancy)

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


def _labelled(
    run: Run, listener: Listener, decoder: Decoder, tape: Tape, features: Array, script: Array
) -> dict[str, Array]:
    mouth = np.zeros((len(tape), len(MOUTH)), np.float32)
    for frames in (tape.frames(n) for n, clip in enumerate(tape.clips) if clip.is_spoken):
        mouth[frames] = precise.predict(run, listener, [decoder], features[frames], script[frames])
    return {"mouth": mouth}
