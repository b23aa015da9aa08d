"""Doing jobs in a child process, so that a scene which crashes Blender costs only its own rows.

Blender also needs a main thread, which a cluster's worker does not offer.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, BinaryIO, TypeVar

from ..errors import LipwrightError
from ..runtime.worker import WORKER
from .jobs import Job, RowResult
from .making import make

Result = TypeVar("Result")


class ChildProcess:
    """It starts on first use, stays warm, and starts afresh after a crash."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def make(self, job: Job) -> list[RowResult]:
        try:
            return self.call(make, job)
        except LipwrightError as error:
            return job.results("failed", f"{job.out} could not be made. {error}")

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        child = self._child = self._child or subprocess.Popen(
            [sys.executable, "-c", f"import {__name__} as child; child.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            pickle.dump((function, arguments), child.stdin)
            child.stdin.flush()
            reply = pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.stop()
            raise LipwrightError(
                f"Its process crashed (exit code {child.returncode}). Check that its scene opens "
                "in Blender, and that there is memory enough."
            ) from error
        if isinstance(reply, LipwrightError):
            raise reply
        return reply

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(subprocess.TimeoutExpired):
                child.communicate(timeout=3)
            child.kill()
            child.wait()


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on.
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    while True:
        function, arguments = calls.get()
        try:
            reply = function(*arguments)
        except LipwrightError as error:
            reply = error
        pickle.dump(reply, replies)
        replies.flush()


def _listen(requests: BinaryIO, calls: SimpleQueue[Any]) -> None:
    try:
        while True:
            calls.put(pickle.load(requests))
    except EOFError:  # The parent has gone, and nobody wants the job in hand.
        WORKER.stop()
    finally:
        os._exit(0)
