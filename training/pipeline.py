"""From a corpus to the files in `weights/`. Every stage is cached, and made when first needed."""

import hashlib
from dataclasses import replace
from functools import cached_property
from pathlib import Path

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
from .features import Bank, Features
from .first_labels import first_labels
from .footage import tracked_mouths
from .loop import Run
from .music import compose
from .stock import stock_features

_MUSIC_PIECES = 400
_SPEECH_EXCERPTS, _VIDEO_EXCERPTS = 8000, 2400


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
            "precise": (self.decoder(self.run, self.footage), mouth.SIZE),
        }
        for name, (network, size) in networks.items():
            weights.save(folder / f"{name}.safetensors", network, size, self.features.id)
        return [folder / f"{name}.safetensors" for name in networks]

    @cached_property
    def front_end(self) -> FrontEnd:
        if not self.new_encoder:
            return weights.load(weights.FOLDER / "front_end.safetensors", FrontEnd)[0]
        stock = self.corpus.arrays(
            "speech-stock", lambda: stock_features(self.speech, self.first_run.device)
        )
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

    @cached_property
    def footage(self) -> mouth.Lesson:
        tracks = self.corpus.arrays(
            "video-mouths", lambda: tracked_mouths(self.video, self.tracker, self.root)
        )
        occupancy = self._occupancy(self.video)
        speakers = [clip.speaker for clip in self.video.clips]
        studio = Studio(self.video, occupancy.argmax(axis=1), self._music, speakers)
        bank = self.features.of_excerpts("video-excerpts", studio, _VIDEO_EXCERPTS)
        return mouth.Lesson(
            bank, tracks["mouth"], tracks["seen"], occupancy, count=16, own_mean=0.8
        )

    def decoder(self, run: Run, footage: mouth.Lesson) -> Decoder:
        """It takes its footage as an argument so that cross-validation can hide speakers."""
        teachers = mouth.train_teachers(run, self.listener, [footage])
        features, occupancy = self.features.of_tape(self.speech), self._occupancy(self.speech)
        labels = run.cache.arrays(
            "speech-mouths",
            lambda: mouth.label_speech(
                run, self.listener, teachers, self.speech, features, occupancy
            ),
        )
        speech = mouth.Lesson(
            self._speech_bank, labels["mouth"], labels["seen"], occupancy, count=20, own_mean=0
        )
        return mouth.train_decoder(
            run, "decoder", self.listener, [speech, replace(footage, count=4)], mouth.STUDENT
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
        collections = [clip.collection for clip in self.speech.clips]
        return Studio(self.speech, self._first_states, self._music, collections)

    @cached_property
    def _speech_bank(self) -> Bank:
        return self.features.of_excerpts("speech-excerpts", self._speech_studio, _SPEECH_EXCERPTS)
