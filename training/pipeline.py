"""From a corpus to the files in `weights/`. Every stage is cached, and made when first needed."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from ..inference import weights
from ..inference.articulation import articulate
from ..inference.decoder import Decoder
from ..inference.denoiser import LIPS
from ..inference.devices import choose_device
from ..inference.encoder import FrontEnd
from ..inference.listener import Listener
from ..inference.prosody import prosody
from ..inference.timing import time_speech
from ..inference.wav2vec2 import cache_folder
from ..motion.performance import RATE
from . import baum_welch, distil, emotion, expressive, mouth, streaming, sync
from .cache import Array, Cache
from .corpus import Tape, read_index
from .excerpts import Studio
from .features import Bank, Features, Stretches
from .first_labels import first_labels
from .footage import tracked_motion, tracked_mouths
from .loop import Run
from .music import compose
from .stock import stock_features
from .streamed import Streamer
from .troupe import Troupe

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
        run, footage, troupe = self.run, self.footage(), self.troupe()
        style = expressive.train_style_encoder(run, troupe)
        denoiser = expressive.train_denoiser(run, "denoiser", troupe, style, expressive.Recipe())
        causal = streaming.train_streaming(
            Streamer(self.features, self.listener),
            self._speech_studio,
            self._speech_labels(run, footage),
            self.video,
            footage,
        )
        networks = {
            "front_end": (self.front_end, distil.SIZE),
            "listener": (self.listener, baum_welch.SIZE),
            "precise": (self.precise, mouth.STUDENT.size),
            "style": (style, expressive.STYLE_SIZE),
            "expressive": (denoiser, expressive.SIZE),
            "streaming": (causal, streaming.SIZE),
            "sync": (sync.train_sync(run, self.lessons(run, footage)), sync.SIZE),
            "emotion": (emotion.train_empath(self.speech, self.emotion_voices), {}),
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
        lessons = self.lessons(run, footage)
        return mouth.train_decoder(run, "decoder", self.listener, lessons, mouth.STUDENT)

    def lessons(self, run: Run, footage: list[mouth.Lesson]) -> list[mouth.Lesson]:
        """Altered and clean speech as the teachers labelled it, then a little of the footage."""
        known = self._speech_labels(run, footage)
        clean = Stretches([self.features.of_tape(self.speech)], np.arange(len(self.speech)))
        video = [self.features.of_tape(self.video)]
        return [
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

    def _speech_labels(self, run: Run, footage: list[mouth.Lesson]) -> tuple[Array, Array, Array]:
        labels = run.cache.arrays("speech-mouths", lambda: self._label_speech(run, footage))
        return labels["mouth"], np.ones(len(self.speech), bool), self._occupancy(self.speech)

    @cached_property
    def emotion_voices(self) -> dict[str, Array]:
        return emotion.voices(self.features, self.speech, self._occupancy(self.speech))

    def troupe(self, hidden_speakers: Collection[str] = ()) -> Troupe:
        """The speakers of the natural footage, or of the rest if there is none."""
        recited = [clip.collection.startswith(_RECITED) for clip in self.video.clips]
        features, occupancy = self.features.of_tape(self.video), self._occupancy(self.video)
        recordings = []
        for number, clip in enumerate(self.video.clips):
            if (recited[number] and not all(recited)) or clip.speaker in hidden_speakers:
                continue
            frames = self.video.frames(number)
            motion = tracked_motion(
                clip.path, len(features[frames]), self.tracker, self.root, clip.audio_late_seconds
            )
            if motion.seen.mean() > 0.5:
                sound, heard = self._sound(self.video, number), np.float32(occupancy[frames])
                timing = time_speech(self.listener.phone_model(), np.log(heard + 1e-6), "")
                precise = articulate(sound[:, LIPS], timing, len(sound) / RATE)
                recordings.append((motion, sound, precise))
        speech = self.run.cache.arrays(
            "speech-prosody",
            lambda: {
                "sound": np.concatenate(
                    [self._sound(self.speech, n) for n in range(0, len(self.speech.clips), 2)]
                )
            },
        )
        return Troupe.of(recordings, np.array(speech["sound"]))

    @cached_property
    def precise(self) -> Decoder:
        return self.decoder(self.run, self.footage())

    def _sound(self, tape: Tape, clip: int) -> Array:
        """What the denoiser hears of a clip."""
        frames = tape.frames(clip)
        posteriors = np.array(self._occupancy(tape)[frames], np.float32)
        features = self.features.of_tape(tape)[frames]
        base = mouth.predict(self.run, self.listener, [self.precise], features, 0 * posteriors)
        return np.hstack([base.clip(0, 1), prosody(tape.sound(frames), posteriors)])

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
