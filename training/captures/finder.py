"""Finding captures in folders as studios keep them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np

from ...errors import LipwrightError
from ...inference.audio import read_audio
from ...inference.tracking.fitting import Track, fit, fit_measured
from ...inference.tracking.track_files import TRACK_SUFFIX, checked, read_track, video_of
from ...motion.arkit import SHAPES
from ...motion.formats.live_link_csv import read_frames
from ...motion.performance import Floats
from ...rigs.reference import LANDMARKS, reference_face
from ..cache import Cache
from ..corpus import read_index
from ..footage import cached_landmarks
from . import Source, speakers
from .mesh_sets import MeshSet

_VIDEOS = tuple(".mov .mp4 .m4v .mkv .webm .avi .mxf .mts .m2ts .mpg .mpeg .wmv .flv .ogv".split())
_SOUNDS = tuple(".wav .flac .aif .aiff .m4a .mp3 .ogg .opus .caf".split())
_ARCHIVES = (".zip", ".cptake", ".tar", ".7z")
_TAKE_TABLES = ("_cal.csv", ".csv", "_raw.csv")
"""What Live Link Face adds to a take's name, best first."""
_TAKE_EXTRAS = ("_neutral.csv", "frame_log.csv")
_LOWER_FACE = np.array([not name.startswith(("brow", "eye")) for name in SHAPES])


@dataclass(frozen=True)
class Finder:
    cache: Cache
    split: str
    """The rows that are taken from a corpus's index."""

    def find(self, paths: Sequence[Path], speaker: str = "") -> list[Source]:
        """Find the captures in `paths` and their folders, of `speaker` alone if one is named."""
        for path in paths:
            if not path.exists():
                raise LipwrightError(f"There is no file or folder at {path}. Check the path.")
        found = {each.name: each for path in paths for each in self._at(path)}
        chosen = [each for each in found.values() if speaker in ("", each.speaker)]
        if found and not chosen:
            known = ", ".join(speakers(list(found.values()))) or "these captures name none"
            raise LipwrightError(f"There is no speaker {speaker!r} here ({known}).")
        if not chosen:
            raise LipwrightError(
                f"There are no captures in {', '.join(map(str, paths))}. Give videos, track files, "
                "Live Link Face takes, or the top folder of VOCASET or BIWI."
            )
        return chosen

    def _at(self, path: Path) -> Iterator[Source]:
        if path.is_dir():
            yield from self._in_folder(path)
        elif path.name == "index.tsv":
            yield from self._in_index(path.parent)
        else:
            yield self._file(path)

    def _in_folder(self, folder: Path) -> Iterator[Source]:
        if not os.access(folder, os.R_OK | os.X_OK):
            yield _refused(folder, "cannot be opened. Check its permissions.")
            return
        if (folder / "index.tsv").is_file():
            yield from self._in_index(folder)
            return
        meshes = MeshSet(folder)
        for each in meshes.sentences:
            yield Source(each.name, each.sound, partial(meshes.track, each), each.speaker)
        if meshes.sentences:
            return
        paths = sorted(each for each in folder.iterdir() if not each.name.startswith((".", "__")))
        takes: dict[str, list[Path]] = {}
        for path in paths:
            if path.is_dir():
                if not folder.resolve().is_relative_to(path.resolve()):  # A link that leads back.
                    yield from self._in_folder(path)
            elif _rank(path) is not None:
                takes.setdefault(_take_name(path), []).append(path)
            elif path.suffix.lower() in _ARCHIVES and not path.with_suffix("").is_dir():
                yield _refused(path, "is an archive. Unpack it.")
        for files in takes.values():
            yield self._file(min(files, key=lambda path: _rank(path) or 0))

    def _in_index(self, folder: Path) -> Iterator[Source]:
        for clip in read_index(folder, self.split):
            if clip.path.suffix.lower() not in _SOUNDS:
                yield replace(
                    self._file(clip.path),
                    speaker=clip.speaker,
                    audio_late_seconds=clip.audio_late_seconds,
                )

    def _file(self, path: Path) -> Source:
        name = path.name.lower()
        if name.endswith(TRACK_SUFFIX):
            # `lipwright track` has put these in sync.
            sound = partial(_sound_of_track, path)
            return Source(str(path), sound, partial(read_track, path), audio_late_seconds=0)
        if name.endswith(".csv"):
            return Source(str(path), partial(_sound_beside, path), partial(_phone_track, path))
        if name.endswith(_SOUNDS):
            return _refused(path, "is only sound. Put its video, track or CSV beside it.")
        return Source(str(path), partial(_sound_of_video, path), partial(self._video_track, path))

    def _video_track(self, path: Path) -> Track:
        return fit(cached_landmarks(path, self.cache), path)


def _rank(path: Path) -> int | None:
    """Of the files of one take, the one of lowest rank gives the face."""
    name = path.name.lower()
    if name.endswith(_TAKE_EXTRAS):
        return None
    kinds = (TRACK_SUFFIX, *_TAKE_TABLES, *_VIDEOS, *_SOUNDS)
    return kinds.index(ending) if (ending := _ending(name, kinds)) else None


def _ending(name: str, among: Sequence[str]) -> str:
    return max((each for each in among if name.lower().endswith(each)), key=len, default="")


def _take_name(path: Path) -> str:
    return path.name[
        : -len(_ending(path.name, (TRACK_SUFFIX, *_TAKE_TABLES, path.suffix.lower()))) or None
    ]


def _beside(path: Path, suffixes: Sequence[str]) -> Path | None:
    names = (_take_name(path) + case for each in suffixes for case in (each, each.upper()))
    return next((each for each in map(path.with_name, names) if each.is_file()), None)


def _sound_of_video(path: Path) -> Floats:
    """A video's own sound, if it has any, since a recorder's file need not start with
    the picture.
    """
    try:
        return read_audio(path)
    except LipwrightError:
        if sound := _beside(path, _SOUNDS):
            return read_audio(sound)
        raise


def _sound_beside(path: Path) -> Floats:
    if sound := _beside(path, _VIDEOS + _SOUNDS):
        return _sound_of_video(sound)
    raise LipwrightError(
        f"{path} has no sound. Put {_take_name(path)}.mov or {_take_name(path)}.wav beside it."
    )


def _refused(path: Path, why: str) -> Source:
    def refuse() -> NoReturn:
        raise LipwrightError(f"{path} {why}")

    return Source(str(path), refuse, refuse)


def _phone_track(path: Path) -> Track:
    """The mouth is fitted again, which takes out the phone's bias and the actor's face at rest."""
    seconds, weights, head, _ = read_frames(path)
    rising = np.diff(seconds, prepend=-np.inf) > 0
    track = checked(
        path, Track(seconds[rising], *(x[rising].astype("f4") for x in (weights, head)))
    )
    face = reference_face()
    moves_mm = np.tensordot(track.weights * _LOWER_FACE, face.moves[:, LANDMARKS], 1)
    mouth = fit_measured(face.points[LANDMARKS] + moves_mm)
    return replace(track, weights=np.where(_LOWER_FACE, mouth, track.weights))


def _sound_of_track(path: Path) -> Floats:
    video = _beside(path, _VIDEOS) or video_of(path)
    return _sound_of_video(video) if video.is_file() else _sound_beside(path)
