"""Hearing a row's sound, and writing a curve file."""

from pathlib import Path

from ..motion.clips import Clip, MixedClip
from ..motion.formats import importer
from ..motion.performance import Performance
from ..rigs.formats import curve_format
from ..runtime.task import finish
from ..runtime.worker import WORKER
from .jobs import Row, RowResult, Target


def hear(row: Row) -> Performance:
    """The Performance of a row's sound or capture."""
    if read := importer(row.audio):
        return read(row.audio)
    return finish(WORKER.perform(row.audio, row.settings))


def mixed(row: Row, fps: float, heard: Performance | None = None) -> tuple[MixedClip, RowResult]:
    """The row's line, standing alone."""
    clip = MixedClip(heard or hear(row), fps, row.settings)
    return clip, RowResult.heard(row, clip.performance)


def write_curves(target: Target, path: Path, clip: Clip) -> None:
    file_format = curve_format(target.format, target.flame_model, target.flame_vertices)
    path.write_bytes(file_format.encode(clip))
