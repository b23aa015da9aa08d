"""Showing how far a batch has come."""

import sys
import time
from datetime import timedelta

from ._shared import say

_BAR_WIDTH = 30
_LOG_SECONDS = 10


class Bar:
    """A bar in a terminal, and a line now and then in a farm's log."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._started = self._logged = time.monotonic()
        self._is_live = total > 1 and sys.stderr.isatty()
        self.advance(0)

    def advance(self, rows: int) -> None:
        self._done += rows
        now, share = time.monotonic(), self._done / max(self._total, 1)
        text = f"Progress: {share:.0%} ({self._done}/{self._total})"
        if share:
            text += f", {timedelta(seconds=round((now - self._started) * (1 / share - 1)))} left"
        if self._is_live:
            bar = "#" * round(share * _BAR_WIDTH)
            print(f"[{bar:{_BAR_WIDTH}}] {text}", end="\r", file=sys.stderr, flush=True)
        elif self._total > 1 and now - self._logged > _LOG_SECONDS:
            self._logged = now
            say(text)

    def clear(self) -> None:
        if self._is_live:
            print(" " * 79, end="\r", file=sys.stderr, flush=True)
