"""A corpus's index, and its sound laid end to end so that any stretch can be cut from it."""

import csv
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import LipwrightError
from ..inference.audio import read_audio
from ..inference.rates import FRAME_SAMPLES, frame_count
from ..motion.performance import RATE, Floats
from ..motion.phones import EVENTS
from .cache import Array, Cache
from .phone_times import read_states

VOICELESS = "none"


@dataclass(frozen=True)
class Clip:
    path: Path
    speaker: str
    text: str
    language: str
    audio_late_seconds: float
    emotion: str = ""
    kind: str = ""
    """The kind of an acted clip: a vocal event, VOICELESS, or any other word for speech."""

    @property
    def collection(self) -> str:
        return self.path.parent.name

    @property
    def is_spoken(self) -> bool:
        return self.kind not in (*EVENTS, VOICELESS)

    @property
    def is_recited(self) -> bool:
        """GRID has few words and speakers, so it gets a fixed share of a batch."""
        return self.collection.startswith("grid")

    @property
    def is_sung(self) -> bool:
        return self.language == "singing"


def read_index(folder: Path, split: str = "train") -> list[Clip]:
    index = folder / "index.tsv"
    try:
        with index.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))
        clips = [
            Clip(
                path=folder / row["path"],
                speaker=row["speaker"],
                text=row.get("text", ""),
                language=row.get("language", "en"),
                audio_late_seconds=float(row.get("audio_late_ms") or 0) / 1000,
                emotion=row.get("emotion", ""),
                kind=row.get("kind", ""),
            )
            for row in rows
            if row["split"] == split
        ]
    except (OSError, KeyError, ValueError) as error:
        raise LipwrightError(
            f"{index} cannot be read as a corpus index ({error!r}). "
            "It needs tab-separated columns named path, speaker and split."
        ) from error
    if not clips:
        raise LipwrightError(f"{index} has no row whose split is {split}. Add some.")
    for clip in clips:
        if not clip.path.is_file():
            raise LipwrightError(f"{index} lists {clip.path}, which is not there. Correct the row.")
    return clips


def fingerprint(clips: Sequence[Clip]) -> str:
    """Names what is made from these clips, wherever they are kept."""
    rows = [(replace(clip, path=Path(clip.path.name)), clip.path.stat().st_size) for clip in clips]
    return hashlib.sha256(repr(rows).encode()).hexdigest()[:12]


class Tape:
    """The clips' sound, end to end. Whatever is known per frame is an array of the same length."""

    def __init__(self, name: str, clips: Sequence[Clip], cache: Cache) -> None:
        self.name = name
        self.clips = clips
        stored = cache.arrays(f"{name}-sound", self._read)
        self.samples, self.starts = stored["samples"], stored["starts"]
        self._cut_frames = stored.get("cut_frames", np.zeros(len(clips), int))
        """How many frames each clip has lost from its start."""

    def __len__(self) -> int:
        return int(self.starts[-1])

    def frames(self, clip: int) -> slice:
        return slice(int(self.starts[clip]), int(self.starts[clip + 1]))

    def sound(self, frames: slice) -> Floats:
        cut = self.samples[frames.start * FRAME_SAMPLES : frames.stop * FRAME_SAMPLES]
        return np.array(cut, np.float32)

    def per_frame(self, values: Sequence[object]) -> Array:
        """Repeat each clip's value for all of its frames."""
        return np.repeat(np.array(values), np.diff(self.starts))

    def timed_states(self, clip: int) -> Array | None:
        """The HMM's state at each frame, if the clip comes with its phones' times."""
        path, frames = self.clips[clip].path.with_suffix(".phones.tsv"), self.frames(clip)
        numbers = self._cut_frames[clip] + np.arange(frames.stop - frames.start)
        return read_states(path, numbers / RATE) if path.is_file() else None

    def _read(self) -> dict[str, Array]:
        sounds = []
        for clip in self.clips:
            sound = read_audio(clip.path)
            sound = np.pad(sound, (0, frame_count(len(sound)) * FRAME_SAMPLES - len(sound)))
            sounds.append(((sound - sound.mean()) / (sound.std() + 1e-7)).astype(np.float16))
        starts = np.cumsum([0] + [len(sound) // FRAME_SAMPLES for sound in sounds])
        return {"samples": np.concatenate(sounds), "starts": starts}
