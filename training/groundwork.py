"""What every network learns from: a corpus's tapes, the frozen encoder and the listener.

Each is cached, and made when first needed.
"""

from functools import cached_property
from pathlib import Path

from ..inference.backends.devices import choose_device
from ..inference.networks import weights
from ..inference.networks.encoder import Encoder
from ..inference.networks.listener import Listener
from . import baum_welch, distil
from .augmentation.excerpts import Studio
from .augmentation.music import compose
from .cache import Array, Cache
from .corpus import Tape, fingerprint, read_index
from .features import Bank, Features
from .first_labels import first_labels
from .loop import Run
from .stock import read_encoder, stock_features

_MUSIC_PIECES = 200
_SPEECH_EXCERPTS = 14000


class Groundwork:
    def __init__(
        self,
        corpus: Path,
        cache: Path | None = None,
        device: str = "auto",
        seed: int = 0,
        effort: float = 1,
        new_encoder: bool = False,
    ) -> None:
        speech, video = read_index(corpus / "speech"), read_index(corpus / "video")
        self.folder, self.new_encoder = corpus, new_encoder
        self.root = Cache.at(cache)
        self.corpus = self.root.inside(fingerprint(speech + video))
        self.speech = Tape("speech", speech, self.corpus)
        self.video = Tape("video", video, self.corpus)
        self.first_run = Run(
            self.corpus.inside(f"seed-{seed}-effort-{effort:g}"),
            choose_device(device),
            seed,
            effort,
        )

    @cached_property
    def encoder(self) -> Encoder:
        if not self.new_encoder:
            return read_encoder(weights.FOLDER)
        stock = self.stock(self.speech)
        return distil.distil(self.first_run, self.speech_studio, self._first_states, stock).float()

    @cached_property
    def features(self) -> Features:
        return Features(self.first_run, self.encoder)

    @property
    def run(self) -> Run:
        return self.features.run

    @cached_property
    def listener(self) -> Listener:
        features = self.features.of_tape(self.speech)
        return baum_welch.train_listener(
            self.run, self.speech, features, self.speech_bank, self._first_states
        )

    def stock(self, tape: Tape) -> dict[str, Array]:
        return self.corpus.arrays(
            f"{tape.name}-stock", lambda: stock_features(tape, self.first_run.device)
        )

    def occupancy(self, tape: Tape) -> Array:
        return self.run.cache.arrays(
            f"{tape.name}-occupancy",
            lambda: baum_welch.expect(self.run, self.listener, tape, self.features.of_tape(tape)),
        )["occupancy"]

    @cached_property
    def _first_states(self) -> Array:
        labels = self.corpus.arrays("speech-first-labels", lambda: first_labels(self.speech))
        return labels["states"]

    @cached_property
    def music(self) -> Array:
        run = self.first_run
        music = run.cache.arrays("music", lambda: compose(run.scaled(_MUSIC_PIECES), run.seed))
        return music["sound"]

    @cached_property
    def speech_studio(self) -> Studio:
        return Studio(self.speech, self._first_states, self.music)

    @cached_property
    def speech_bank(self) -> Bank:
        return self.features.of_excerpts(self.speech_studio, _SPEECH_EXCERPTS)
