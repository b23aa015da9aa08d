"""Doing jobs in this process."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from ..errors import LipwrightError
from ..files import replacing
from ..motion.formats import Format, formats, importer
from ..motion.performance import Performance
from ..rigs.flame import export as flame
from ..runtime.task import finish
from ..runtime.worker import WORKER
from ..settings import Settings
from . import ledger
from .jobs import Finding, Job, Row, Target

_GET_BLENDER = 'Run pip install ".[blender]" on Python 3.11 or 3.13.'


def prepare(device: str) -> None:
    """Load the model, so that a fault which is no row's own is told once."""
    finish(WORKER.load(Settings(device=device)))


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


def make_each(jobs: Sequence[Job]) -> Iterator[list[Finding]]:
    """The worker hears the next line while this process writes the last one's curves."""
    heard: list[tuple[Job, Performance]] = []

    def write_heard() -> Iterator[list[Finding]]:
        while heard:
            yield make(*heard.pop(0))

    for job in jobs:
        row = job.rows[0]
        if job.target.scene or importer(row.audio):
            yield from write_heard()
            yield make(job)
            continue
        with closing(WORKER.perform(row.audio, row.settings)) as task:
            try:
                next(task)
                yield from write_heard()
                heard.append((job, finish(task)))
            except StopIteration as stop:
                heard.append((job, stop.value))
            except LipwrightError as error:
                yield job.findings("failed", error)
    yield from write_heard()


def _write_curves(row: Row, path: Path, heard: Performance | None) -> Finding:
    file_format, performance = _format(row.target), heard or hear(row)
    path.write_bytes(file_format.encode(performance, row.target.fps, row.settings))
    return Finding.heard(row, performance)


@cache
def _format(target: Target) -> Format:
    if target.flame_model:
        return flame.FlameFormat(target.flame_model, target.flame_vertices)
    return formats()[target.format]
