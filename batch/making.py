"""Doing one job, in this process."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ..common.files import is_file
from ..common.outputs import recording
from ..errors import LipwrightError
from ..motion import manners
from ..motion.clips import Clip, MixedClip
from ..motion.formats import importer
from ..motion.performance import Performance
from ..rigs.formats import curve_format
from ..runtime.task import finish
from ..runtime.worker import WORKER
from . import ledger
from .jobs import Job, Row, RowResult, Target

_GET_BLENDER = 'Run pip install ".[blender]" on Python 3.11 or 3.13.'


def hear(row: Row) -> Performance:
    """Of a sound, or of a capture."""
    if read := importer(row.audio):
        return read(row.audio)
    return finish(WORKER.perform(row.audio, row.settings))


def make(job: Job, heard: Performance | None = None) -> list[RowResult]:
    """A result for each row. Whatever goes wrong, the file is whole or as it was."""
    results: list[RowResult] = []
    try:
        if job.makes_several_files:
            from .shots import export_shot

            return [export_shot(job)]
        with recording(job.out) as partial:
            if job.target.scene:
                with _warming(job.rows[0]) as wait:
                    from .shots import write_shot

                    results, links = write_shot(job, partial, wait)
            else:
                results, links = [_write_alone(job.rows[0], partial, heard)], []
            if not is_worth_writing(job, results):
                kept = f"{job.out} is left as it was, since another of its rows failed. Mend that."
                results = [replace(r, status="failed", error=r.error or kept) for r in results]
                raise LipwrightError(kept)
        if job.recipe:
            ledger.remember(job, results, links)
    except LipwrightError as error:
        is_told = results and all(result.error for result in results)
        return results if is_told else job.results("failed", error)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "bpy":
            return job.results("failed", f"{job.out} needs Blender. {_GET_BLENDER}")
        traceback.print_exc()
        return job.results("failed", f"{job.out} could not be made ({error!r}).")
    return results


def is_worth_writing(job: Job, results: list[RowResult]) -> bool:
    """A file that lacks a line is better than none, but never replaces one that had more."""
    made = sum(not result.error for result in results)
    if made == len(results) and job.is_whole:
        return True
    return made > 0 and (not is_file(job.out) or ledger.had_fewer_rows(job.out, made))


def _write_alone(row: Row, path: Path, heard: Performance | None = None) -> RowResult:
    """A curve file of a line that no character speaks."""
    performance = heard or hear(row)
    write_curves(row.target, path, MixedClip(performance, row.target.rate(), row.settings))
    return RowResult.heard(row, performance, manners.notices(row.settings.direction))


def write_curves(target: Target, path: Path, clip: Clip) -> None:
    file_format = curve_format(target.format, target.flame_model, target.flame_vertices)
    path.write_bytes(file_format.encode(clip))


@contextmanager
def _warming(row: Row) -> Iterator[Callable[[], None]]:
    """The model loads while Blender does. What is yielded waits for it, before it is needed.

    A fault is left to the row that does need it, since a take that is stored needs no model.
    """

    def wait() -> None:
        with suppress(LipwrightError):
            finish(loading)

    with closing(WORKER.load(row.settings)) as loading:
        if WORKER.process or row.is_shot or importer(row.audio):
            loading.close()
        with suppress(LipwrightError):
            next(loading, None)
        yield wait
