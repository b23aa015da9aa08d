"""Measuring time and memory, and printing them."""

import statistics
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

import psutil

Job = Callable[[], object]
_WATCH_SECONDS = 0.025


class Cost(NamedTuple):
    seconds: float
    peak_gb: float

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.peak_gb:.2f} GB"


def timed(job: Job) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def medians(*jobs: Job, runs: int = 5) -> list[float]:
    """They take turns, so that a busy moment slows them alike."""
    rounds = [[timed(job) for job in jobs] for _ in range(runs)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def cost(job: Job, own_memory: bool = True) -> Cost:
    """The memory is the most that was resident at once, in this process and all below it."""
    this, done, totals = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            with suppress(psutil.NoSuchProcess):
                processes = [this] * own_memory + this.children(recursive=True)
                totals.append(sum(each.memory_info().rss for each in processes))

    (watcher := threading.Thread(target=watch)).start()
    try:
        return Cost(timed(job), max(totals) / 1e9)
    finally:
        done.set()
        watcher.join()


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.3g} s"


def length(seconds: int) -> str:
    return f"{seconds} s" if seconds <= 60 else f"{seconds // 60} min"


def print_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    """As Markdown, each row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        cells = list(map(str, row))
        print(f"| {' | '.join(cells + [''] * (len(header) - len(cells)))} |", flush=True)
