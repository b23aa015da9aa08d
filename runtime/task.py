"""Long work as a generator, so that a script can wait for it and a window can poll it."""

import time
from collections.abc import Generator, Sequence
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
"""A task works in short steps. Closing it cancels the work."""


def finish(task: Task[Result]) -> Result:
    with closing(task):
        try:
            while True:
                if next(task).waiting:
                    time.sleep(_POLL_SECONDS)
        except StopIteration as stop:
            result: Result = stop.value
            return result


def in_turn(tasks: Sequence[Task[Result]]) -> Task[list[Result]]:
    """Run tasks one after another, each with an equal share of the progress."""
    results = []
    for done, task in enumerate(tasks):
        text = "Working"
        with closing(task):
            try:
                while True:
                    text, fraction, waiting = next(task)
                    yield Progress(text, (done + fraction) / len(tasks), waiting)
            except StopIteration as stop:
                results.append(stop.value)
        yield Progress(text, (done + 1) / len(tasks), waiting=False)
    return results
