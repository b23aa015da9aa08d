"""Doing one job, in this process."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from ..common.outputs import recording
from ..errors import LipwrightError
from ..motion.formats import importer
from ..motion.performance import Performance
from ..runtime.task import finish
from ..runtime.worker import WORKER
from . import ledger
from .curves import mixed, write_curves
from .jobs import Job, Row, RowResult

_GET_BLENDER = 'Run pip install ".[blender]" on Python 3.11 or 3.13.'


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
                clip, result = mixed(job.rows[0], job.target.rate(), heard)
                write_curves(job.target, partial, clip)
                results, links = [result], []
            if not ledger.is_worth_writing(job, results):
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
