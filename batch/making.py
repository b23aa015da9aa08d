"""Doing one job, in this process."""

import traceback
from functools import cache
from pathlib import Path

from ..common.files import replacing
from ..errors import LipwrightError
from ..motion.clips import MixedClip
from ..motion.formats import Format, formats, importer
from ..motion.performance import Performance
from ..rigs.flame import export as flame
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
        with replacing(job.out) as partial:
            if job.target.scene:
                from .shots import write_shot

                results, links = write_shot(job, partial)
            else:
                results, links = [_write_curves(job.rows[0], partial, heard)], []
            if all(result.error for result in results):
                raise LipwrightError(results[0].error)
            # Or a kill just now would leave a new file that looks like an edit of the old one.
            ledger.forget(job.out)
        if job.recipe:
            ledger.remember(job, results, links)
    except LipwrightError as error:
        is_told = results and all(result.error for result in results)
        return results if is_told else job.results("failed", error)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "bpy":
            return job.results("failed", f"{job.out} needs Blender. {_GET_BLENDER}")
        traceback.print_exc()
        # An operator's error is a whole traceback, and then the place of the call.
        cause = (str(error).partition("\nLocation:")[0].strip() or repr(error)).splitlines()[-1]
        return job.results("failed", f"{job.out} could not be made ({cause}).")
    return results


def _write_curves(row: Row, path: Path, heard: Performance | None) -> RowResult:
    file_format, performance = _format(row.target), heard or hear(row)
    path.write_bytes(file_format.encode(MixedClip(performance, row.target.fps, row.settings)))
    return RowResult.heard(row, performance)


@cache
def _format(target: Target) -> Format:
    if target.flame_model:
        return flame.FlameFormat(target.flame_model, target.flame_vertices)
    return formats()[target.format]
