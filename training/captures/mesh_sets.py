"""Sentences in the layouts of VOCASET and BIWI, as published and as FaceFormer prepares them."""

import pickle
import tarfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import librosa
import numpy as np

from ...errors import LipwrightError
from ...inference.audio import read_audio
from ...inference.rates import SAMPLE_RATE
from ...inference.tracking.fitting import FEWEST_FRAMES, Track
from ...motion.performance import Floats
from ...rigs.flame.model import ArrayUnpickler
from ...rigs.mouth import Indices
from .marking import Marking, mark

_VOCASET_FPS, _BIWI_FPS = 60, 25
_PREPARED_FPS = {5023: _VOCASET_FPS, 23370: _BIWI_FPS}
"""The frame rate by the number of vertices, since those files do not say."""
_DAMAGE = (OSError, ValueError, LookupError, TypeError, EOFError, tarfile.TarError)


@dataclass(frozen=True)
class Sentence:
    name: str
    speaker: str
    sound: Callable[[], Floats]
    vertices: Callable[[], tuple[Floats, int]]
    """(frames, vertices, 3), and their frames per second."""


class MeshSet:
    """`sentences` is empty unless `folder` is the top of such a set."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        layouts = (_vocaset_scans, _biwi_scans, _prepared, _vocaset_arrays)
        self.sentences = next(filter(None, (list(layout(folder)) for layout in layouts)), [])
        self._marking, self._lock = cache(self._find_marking), threading.Lock()

    def track(self, sentence: Sentence) -> Track:
        vertices, fps = _read(sentence)
        with self._lock:
            marking = self._marking(sentence.speaker, vertices.shape[1])
        if isinstance(marking, str):
            raise LipwrightError(marking)
        weights = marking.weights(vertices)
        # Both sets have had the head's own movement taken out.
        return Track(np.arange(len(weights)) / fps, weights, np.zeros_like(weights[:, :3]))

    def _find_marking(self, speaker: str, vertex_count: int) -> Marking | str:
        """The marking of the speaker's first sentence in which the mouth is found, or why there is
        none.
        """
        triangles = self._triangles(vertex_count)
        if triangles is None:
            return (
                f"{self.folder} has no .ply or .obj of {vertex_count} vertices to take the "
                "triangles from. Copy one of the set's templates into it."
            )
        for sentence in (each for each in self.sentences if each.speaker == speaker):
            with suppress(LipwrightError):  # It is named when its own turn comes.
                vertices, _ = _read(sentence)
                if vertices.shape[1] == vertex_count and (marking := mark(vertices, triangles)):
                    return marking
        return f"No mouth opens in {speaker}'s meshes in {self.folder}. Check that they are speech."

    def _triangles(self, vertex_count: int) -> Indices | None:
        for path in chain(self.folder.rglob("[!.]*.obj"), self.folder.rglob("[!.]*.ply")):
            with suppress(*_DAMAGE):
                mesh = _mesh(path)
                if len(mesh.vertices) == vertex_count and len(getattr(mesh, "faces", ())):
                    return np.asarray(mesh.faces, np.intp)
        return None


def _read(sentence: Sentence) -> tuple[Floats, int]:
    try:
        vertices, fps = sentence.vertices()
    except _DAMAGE as error:
        raise LipwrightError(
            f"{sentence.name} cannot be read as meshes ({error}). Unpack it again."
        ) from error
    if len(vertices) < FEWEST_FRAMES or not np.isfinite(vertices).all():
        raise LipwrightError(f"{sentence.name} is too short or has holes. Unpack it again.")
    return vertices, fps


def _mesh(path: Path) -> Any:
    import trimesh  # Only these sets need it.

    return trimesh.load_mesh(path, process=False, maintain_order=True, skip_materials=True)


def _in_turn(names: list[str]) -> None:
    """A missing frame would put all that follow it out of sync."""
    numbers = [int(Path(name).stem.replace("_", ".").rpartition(".")[2]) for name in names]
    if not numbers or numbers[0] > 1 or (np.diff(numbers) != 1).any():
        raise ValueError("frames are missing")


def _vocaset_scans(folder: Path) -> Iterator[Sentence]:
    def vertices(path: Path) -> tuple[Floats, int]:
        frames = sorted(path.glob("[!.]*.ply"))
        _in_turn([each.name for each in frames])
        return np.array([_mesh(each).vertices for each in frames], np.float32), _VOCASET_FPS

    for path in sorted(folder.glob("unposedcleaneddata/*/sentence*/")):
        sound = folder / "audio" / path.parent.name / f"{path.name}.wav"
        yield Sentence(
            str(path), path.parent.name, partial(read_audio, sound), partial(vertices, path)
        )


def _biwi_scans(folder: Path) -> Iterator[Sentence]:
    def vertices(path: Path) -> tuple[Floats, int]:
        if path.is_dir():
            frames = {each.name: each.read_bytes() for each in path.glob("[!.]*.vl")}
        else:
            with tarfile.open(f"{path}.tar") as archive:
                frames = {
                    Path(each.name).name: file.read()
                    for each in archive
                    if Path(each.name).match("[!.]*.vl") and (file := archive.extractfile(each))
                }
        _in_turn(sorted(frames))
        # Each is a count of four bytes, and then that many vertices.
        points = [np.frombuffer(frames[name], "<f4", offset=4) for name in sorted(frames)]
        return np.reshape(points, (len(points), -1, 3)), _BIWI_FPS

    found = [*folder.glob("faces/[FM][0-9]/*/"), *folder.glob("faces/[FM][0-9]/[!.]*.tar")]
    for path in sorted({each.with_suffix("") for each in found}):
        sound = folder / "videos" / f"{path.parent.name}_{path.name}.flv"
        yield Sentence(
            str(path), path.parent.name, partial(read_audio, sound), partial(vertices, path)
        )


def _prepared(folder: Path) -> Iterator[Sentence]:
    def vertices(path: Path) -> tuple[Floats, int]:
        stored = np.load(path)
        points = stored.reshape(len(stored), -1, 3).astype(np.float32)
        if points.shape[1] not in _PREPARED_FPS:
            raise ValueError(f"{points.shape[1]} vertices are neither VOCASET's nor BIWI's")
        return points, _PREPARED_FPS[points.shape[1]]

    for path in sorted(folder.glob("vertices_npy/[!.]*.npy")):
        sound, speaker = folder / "wav" / f"{path.stem}.wav", path.stem.rpartition("_")[0]
        yield Sentence(str(path), speaker, partial(read_audio, sound), partial(vertices, path))


def _vocaset_arrays(folder: Path) -> Iterator[Sentence]:
    everything, sounds = folder / "data_verts.npy", folder / "raw_audio_fixed.pkl"
    if not everything.is_file():
        return
    stored = cache(_unpickle)

    def sound(speaker: str, name: str) -> Floats:
        if not (found := stored(sounds).get(speaker, {}).get(name)):
            raise LipwrightError(f"{sounds} has no {name} of {speaker}.")
        samples = np.asarray(found["audio"], np.float32) / 2**15
        return librosa.resample(samples, orig_sr=found["sample_rate"], target_sr=SAMPLE_RATE)

    def vertices(rows: dict[int, int]) -> tuple[Floats, int]:
        frames = np.load(everything, mmap_mode="r")[[rows[frame] for frame in sorted(rows)]]
        return frames.astype(np.float32), _VOCASET_FPS

    for speaker, sentences in sorted(stored(folder / "subj_seq_to_idx.pkl").items()):
        for name, rows in sorted(sentences.items()):
            yield Sentence(
                f"{everything} ({speaker} {name})",
                speaker,
                partial(sound, speaker, name),
                partial(vertices, rows),
            )


def _unpickle(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return dict(ArrayUnpickler(file).load())
    except (*_DAMAGE, pickle.UnpicklingError) as error:
        raise LipwrightError(
            f"{path} cannot be read as VOCASET's ({error}). Unpack it again."
        ) from error
