"""Long work as a generator, so that a script can wait for it and a window can poll it."""

import time
from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")
_POLL_SECONDS = 0.002


class Progress(NamedTuple):
    text: str
    fraction: float
    waiting: bool = True
    """Whether another process is doing the work, so that there is no hurry to ask again."""


Task = Generator[Progress, None, Result]
"""Each step is short. Closing it cancels the work."""


def finish(task: Task[Result]) -> Result:
    with closing(task):
        try:
            while True:
                if next(task).waiting:
                    time.sleep(_POLL_SECONDS)
        except StopIteration as stop:
            result: Result = stop.value
            return result


def part(task: Task[Result], start: float, end: float) -> Task[Result]:
    """`task` as the stretch from `start` to `end` of a longer one."""
    with closing(task):
        try:
            while True:
                step = next(task)
                yield step._replace(fraction=start + (end - start) * step.fraction)
        except StopIteration as stop:
            result: Result = stop.value
            return result
