"""Doing one job, in this process."""

import traceback
from functools import cache
from pathlib import Path

from ..common.files import replacing
from ..errors import LipwrightError
from ..motion.formats import Format, formats, importer
from ..motion.performance import Performance
from ..rigs.flame import export as flame
from ..runtime.task import finish
from ..runtime.worker import WORKER
from . import ledger
from .jobs import Finding, Job, Row, Target

_GET_BLENDER = 'Run pip install ".[blender]" on Python 3.11 or 3.13.'


def hear(row: Row) -> Performance:
    """Of a sound, or of a capture."""
    if read := importer(row.audio):
        return read(row.audio)
    return finish(WORKER.perform(row.audio, row.settings))


def make(job: Job, heard: Performance | None = None) -> list[Finding]:
    """A finding for each row. Whatever goes wrong, the file is whole or as it was."""
    findings: list[Finding] = []
    try:
        with replacing(job.out) as partial:
            if job.target.scene:
                from .shots import write_shot

                findings, links = write_shot(job, partial)
            else:
                findings, links = [_write_curves(job.rows[0], partial, heard)], []
            if all(finding.error for finding in findings):
                raise LipwrightError(findings[0].error)
            # Or a kill just now would leave a new file that looks like an edit of the old one.
            ledger.forget(job.out)
        if job.recipe:
            ledger.remember(job, findings, links)
    except LipwrightError as error:
        is_told = findings and all(finding.error for finding in findings)
        return findings if is_told else job.findings("failed", error)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "bpy":
            return job.findings("failed", f"{job.out} needs Blender. {_GET_BLENDER}")
        traceback.print_exc()
        # An operator's error is a whole traceback, and then the place of the call.
        cause = (str(error).partition("\nLocation:")[0].strip() or repr(error)).splitlines()[-1]
        return job.findings("failed", f"{job.out} could not be made ({cause}).")
    return findings


def _write_curves(row: Row, path: Path, heard: Performance | None) -> Finding:
    file_format, performance = _format(row.target), heard or hear(row)
    path.write_bytes(file_format.encode(performance, row.target.fps, row.settings))
    return Finding.heard(row, performance)


@cache
def _format(target: Target) -> Format:
    if target.flame_model:
        return flame.FlameFormat(target.flame_model, target.flame_vertices)
    return formats()[target.format]
