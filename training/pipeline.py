"""The first half of training: from a corpus to every network. Each stage is cached."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from ..inference.engines.articulation import articulate
from ..inference.engines.expressive.prosody import prosody, tones_of
from ..inference.networks import weights
from ..inference.networks.decoder import Decoder
from ..inference.networks.layout import LIPS
from ..inference.phones.timing import time_speech
from ..motion.performance import RATE
from . import baum_welch, emotion, expressive, streaming, sync
from .cache import Array
from .corpus import Tape
from .expressive.speakers import Speakers
from .features import Stretches
from .footage import tracked_motion, tracked_mouths
from .groundwork import Groundwork
from .loop import Run
from .precise import STUDENT, TEACHER, TEACHERS, Lesson, predict, train_decoder
from .streaming.streamer import Streamer


class Pipeline(Groundwork):
    def train(self) -> Path:
        """The folder of weights, in the cache."""
        run, footage, speakers = self.run, self.footage(), self.speakers()
        style = expressive.train_style_encoder(run, speakers)
        denoiser = expressive.train_denoiser(run, "denoiser", speakers, style, expressive.Recipe())
        causal = streaming.train_streaming(
            Streamer(run, self.encoder, self.listener),
            self.speech_studio,
            self._speech_labels(run, footage),
            self.video,
            footage,
        )
        networks = {
            "encoder": (self.encoder, self.encoder.size),
            "listener": (self.listener, baum_welch.SIZE),
            "precise": (self.precise, STUDENT.size),
            "style": (style, expressive.STYLE_SIZE),
            "expressive": (denoiser, expressive.SIZE),
            "streaming": (causal, streaming.SIZE),
            "sync": (sync.train_sync(run, self.lessons(run, footage)), sync.SIZE),
            "emotion": (emotion.train_classifier(self.speech, self.emotion_voices), {}),
        }
        folder = run.cache.folder / "weights"
        for name, (network, size) in networks.items():
            weights.save(folder / f"{name}.safetensors", network, size, self.features.id)
        return folder

    def footage(self, hidden_speakers: Collection[str] = ()) -> list[Lesson]:
        """The teachers' lessons: natural footage, then the rest."""
        tracks = self.corpus.arrays("video-mouths", lambda: tracked_mouths(self.video, self.root))
        lengths, clips = np.diff(self.video.starts), self.video.clips
        seen = tracks["seen"] & np.repeat(
            [clip.speaker not in hidden_speakers for clip in clips], lengths
        )
        recited = np.repeat([clip.is_recited for clip in clips], lengths)
        features, occupancy = self.teachers_features(self.video), self.occupancy(self.video)
        return [
            Lesson(
                Stretches(features, np.flatnonzero(frames)), count, tracks["mouth"], seen, occupancy
            )
            for frames, count in ((seen & ~recited, 6), (seen & recited, 10))
            if frames.any()
        ]

    @cached_property
    def precise(self) -> Decoder:
        return self.decoder(self.run, self.footage())

    def decoder(self, run: Run, footage: list[Lesson]) -> Decoder:
        lessons = self.lessons(run, footage)
        return train_decoder(run, "decoder", self.listener, lessons, STUDENT)

    def lessons(self, run: Run, footage: list[Lesson]) -> list[Lesson]:
        """Altered and clean speech as the teachers labelled it, then a little of the footage."""
        known = self._speech_labels(run, footage)
        clean = Stretches([self.features.of_tape(self.speech)], np.arange(len(self.speech)))
        video = [self.features.of_tape(self.video)]
        return [
            Lesson(self.speech_bank, 12, *known),
            Lesson(clean, 9, *known),
            *(
                replace(
                    each,
                    source=replace(cast(Stretches, each.source), features=video),
                    count=each.count // 4,
                )
                for each in footage
            ),
        ]

    def _speech_labels(self, run: Run, footage: list[Lesson]) -> tuple[Array, Array, Array]:
        labels = run.cache.arrays("speech-mouths", lambda: self._label_speech(run, footage))
        return labels["mouth"], np.ones(len(self.speech), bool), self.occupancy(self.speech)

    @cached_property
    def emotion_voices(self) -> dict[str, Array]:
        return emotion.voices(self.features, self.speech, self.occupancy(self.speech))

    def speakers(self, hidden_speakers: Collection[str] = ()) -> Speakers:
        """The speakers of the natural footage, or of the rest if there is none."""
        recited = [clip.is_recited for clip in self.video.clips]
        features, occupancy = self.features.of_tape(self.video), self.occupancy(self.video)
        recordings = []
        for number, clip in enumerate(self.video.clips):
            if (recited[number] and not all(recited)) or clip.speaker in hidden_speakers:
                continue
            frames = self.video.frames(number)
            motion = tracked_motion(
                clip.path, len(features[frames]), self.root, clip.audio_late_seconds
            )
            if motion.seen.mean() > 0.5:
                sound, heard = self._sound(self.video, number), np.float32(occupancy[frames])
                timing = time_speech(self.listener.phone_model(), np.log(heard + 1e-6), "")
                ours = articulate(sound[:, LIPS], timing, len(sound) / RATE)
                recordings.append((motion, sound, ours))
        speech = self.run.cache.arrays(
            "speech-prosody",
            lambda: {
                "sound": np.concatenate(
                    [self._sound(self.speech, n) for n in range(0, len(self.speech.clips), 2)]
                )
            },
        )
        return Speakers.of(recordings, np.array(speech["sound"]))

    def _sound(self, tape: Tape, clip: int) -> Array:
        """What the denoiser hears of a clip."""
        frames = tape.frames(clip)
        posteriors = np.array(self.occupancy(tape)[frames], np.float32)
        features = self.features.of_tape(tape)[frames]
        base = predict(self.run, self.listener, [self.precise], features, 0 * posteriors)
        tones = tones_of(tape.sound(frames), len(posteriors))
        return np.hstack([base.clip(0, 1), prosody(tones, posteriors)])

    def teachers_features(self, tape: Tape) -> list[Array]:
        return [self.features.of_tape(tape), self.stock(tape)["features"]]

    def _label_speech(self, run: Run, footage: list[Lesson]) -> dict[str, Array]:
        teachers = [
            train_decoder(run, f"teacher-{number}", self.listener, footage, TEACHER)
            for number in range(TEACHERS)
        ]
        features, occupancy = self.teachers_features(self.speech), self.occupancy(self.speech)
        labels = [
            predict(
                run,
                self.listener,
                teachers,
                np.hstack([each[frames] for each in features]),
                occupancy[frames],
            )
            for frames in map(self.speech.frames, range(len(self.speech.clips)))
        ]
        return {"mouth": np.concatenate(labels)}
