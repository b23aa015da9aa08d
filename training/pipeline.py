"""From a corpus to the files in `weights/`. Every stage is cached, and made when first needed."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from ..inference import weights
from ..inference.decoder import Decoder
from ..inference.devices import choose_device
from ..inference.encoder import FrontEnd
from ..inference.listener import Listener
from ..inference.wav2vec2 import cache_folder
from . import baum_welch, distil, mouth
from .cache import Array, Cache
from .corpus import Tape, read_index
from .excerpts import Studio
from .features import Bank, Features, Stretches
from .first_labels import first_labels
from .footage import tracked_mouths
from .loop import Run
from .music import compose
from .stock import stock_features

_MUSIC_PIECES = 400
_SPEECH_EXCERPTS = 14000
_RECITED = "grid"
"""Collections whose names start so have few words and speakers, and a fixed share of a batch."""


class Pipeline:
    def __init__(
        self,
        corpus: Path,
        tracker: Path | None,
        cache: Path | None,
        device: str,
        seed: int,
        effort: float,
        new_encoder: bool,
    ) -> None:
        speech, video = read_index(corpus / "speech"), read_index(corpus / "video")
        self.tracker, self.new_encoder = tracker, new_encoder
        self.root = Cache(cache or cache_folder() / "training")
        contents = repr(
            [
                (replace(clip, path=Path(clip.path.name)), clip.path.stat().st_size)
                for clip in speech + video
            ]
        )
        self.corpus = self.root.inside(hashlib.sha256(contents.encode()).hexdigest()[:12])
        self.speech, self.video = (
            Tape("speech", speech, self.corpus),
            Tape("video", video, self.corpus),
        )
        self.first_run = Run(
            self.corpus.inside(f"seed-{seed}-effort-{effort:g}"),
            choose_device(device),
            seed,
            effort,
        )

    def train(self, folder: Path) -> list[Path]:
        networks = {
            "front_end": (self.front_end, distil.SIZE),
            "listener": (self.listener, baum_welch.SIZE),
            "precise": (self.decoder(self.run, self.footage()), mouth.STUDENT.size),
        }
        for name, (network, size) in networks.items():
            weights.save(folder / f"{name}.safetensors", network, size, self.features.id)
        return [folder / f"{name}.safetensors" for name in networks]

    @cached_property
    def front_end(self) -> FrontEnd:
        if not self.new_encoder:
            return weights.load(weights.FOLDER / "front_end.safetensors", FrontEnd)[0]
        stock = self._stock(self.speech)
        # Rounded as it will be stored, so that later stages learn the features that users get.
        return (
            distil.distil(self.first_run, self._speech_studio, self._first_states, stock)
            .half()
            .float()
        )

    @cached_property
    def features(self) -> Features:
        return Features(self.first_run, self.front_end)

    @property
    def run(self) -> Run:
        return self.features.run

    @cached_property
    def listener(self) -> Listener:
        features = self.features.of_tape(self.speech)
        return baum_welch.train_listener(
            self.run, self.speech, features, self._speech_bank, self._first_states
        )

    def footage(self, hidden_speakers: Collection[str] = ()) -> list[mouth.Lesson]:
        """The teachers' lessons: natural footage, then the rest."""
        tracks = self.corpus.arrays(
            "video-mouths", lambda: tracked_mouths(self.video, self.tracker, self.root)
        )
        lengths, clips = np.diff(self.video.starts), self.video.clips
        seen = tracks["seen"] & np.repeat(
            [clip.speaker not in hidden_speakers for clip in clips], lengths
        )
        recited = np.repeat([clip.collection.startswith(_RECITED) for clip in clips], lengths)
        features, occupancy = self.teachers_features(self.video), self._occupancy(self.video)
        return [
            mouth.Lesson(
                Stretches(features, np.flatnonzero(frames)), count, tracks["mouth"], seen, occupancy
            )
            for frames, count in ((seen & ~recited, 6), (seen & recited, 10))
            if frames.any()
        ]

    def decoder(self, run: Run, footage: list[mouth.Lesson]) -> Decoder:
        labels = run.cache.arrays("speech-mouths", lambda: self._label_speech(run, footage))[
            "mouth"
        ]
        known = labels, np.ones(len(labels), bool), self._occupancy(self.speech)
        clean = Stretches([self.features.of_tape(self.speech)], np.arange(len(labels)))
        video = [self.features.of_tape(self.video)]
        lessons = [
            mouth.Lesson(self._speech_bank, 12, *known),
            mouth.Lesson(clean, 9, *known),
            *(
                replace(
                    each,
                    source=replace(cast(Stretches, each.source), features=video),
                    count=each.count // 4,
                )
                for each in footage
            ),
        ]
        return mouth.train_decoder(run, "decoder", self.listener, lessons, mouth.STUDENT)

    def teachers_features(self, tape: Tape) -> list[Array]:
        return [self.features.of_tape(tape), self._stock(tape)["features"]]

    def _label_speech(self, run: Run, footage: list[mouth.Lesson]) -> dict[str, Array]:
        teachers = [
            mouth.train_decoder(run, f"teacher-{number}", self.listener, footage, mouth.TEACHER)
            for number in range(mouth.TEACHERS)
        ]
        features, occupancy = self.teachers_features(self.speech), self._occupancy(self.speech)
        labels = [
            mouth.predict(
                run,
                self.listener,
                teachers,
                np.hstack([each[frames] for each in features]),
                occupancy[frames],
            )
            for frames in map(self.speech.frames, range(len(self.speech.clips)))
        ]
        return {"mouth": np.concatenate(labels)}

    def _stock(self, tape: Tape) -> dict[str, Array]:
        return self.corpus.arrays(
            f"{tape.name}-stock", lambda: stock_features(tape, self.first_run.device)
        )

    def _occupancy(self, tape: Tape) -> Array:
        return self.run.cache.arrays(
            f"{tape.name}-occupancy",
            lambda: baum_welch.expect(self.run, self.listener, tape, self.features.of_tape(tape)),
        )["occupancy"]

    @cached_property
    def _first_states(self) -> Array:
        return self.corpus.arrays("speech-first-labels", lambda: first_labels(self.speech))[
            "states"
        ]

    @cached_property
    def _music(self) -> Array:
        run = self.first_run
        return run.cache.arrays("music", lambda: compose(run.scaled(_MUSIC_PIECES), run.seed))[
            "sound"
        ]

    @cached_property
    def _speech_studio(self) -> Studio:
        return Studio(self.speech, self._first_states, self._music)

    @cached_property
    def _speech_bank(self) -> Bank:
        return self.features.of_excerpts(self._speech_studio, _SPEECH_EXCERPTS)
