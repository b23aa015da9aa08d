"""The worker's loop. `runtime/worker.py` is the other end.

Each line of input is JSON: the path of a job file, or null to cancel the job in hand. Each line of
output is JSON too: any number that report progress, then one reply. The jobs themselves are
the modules of `tasks`.
"""

import base64
import ctypes
import importlib
import json
import os
import pickle
import re
import signal
import sys
import threading
import traceback
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TextIO

from ...common.files import file_version
from ...errors import LipwrightError

if TYPE_CHECKING:
    from ..audio import Sound
    from ..engine import Engine
    from .tasks import Job

_LONG_SOUND_BYTES = 2**25
"""This is about nine minutes of sound."""


class _CancelledError(Exception):
    pass


class _Server:
    def __init__(self, replies: TextIO, cancelled: threading.Event) -> None:
        self._replies, self._cancelled = replies, cancelled
        self._engine: Engine | None = None

    def do(self, request: dict[str, Any]) -> dict[str, Any]:
        job = self._job(request)
        task = importlib.import_module(f".tasks.{request['task']}", __package__)
        is_long = job.samples.nbytes > _LONG_SOUND_BYTES
        result = task.run(job, **request["arguments"])
        if is_long:  # The parent is about to need that memory.
            del job
            _give_memory_back()
        return {
            "description": self._engine.description if self._engine else "",
            "notice": self._engine.backend.notice if self._engine else "",
            "result": base64.b64encode(pickle.dumps(result, protocol=5)).decode(),
        }

    def _report(self, text: str, fraction: float, on_card: bool = False) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        on_card = on_card or bool(self._engine and self._engine.backend.is_on_card)
        message = {"progress": [text, float(fraction)], "on_card": on_card}
        print(json.dumps(message), file=self._replies, flush=True)

    def _job(self, request: dict[str, Any]) -> "Job":
        import numpy as np

        from ...options.settings import Settings
        from .tasks import Job

        settings = Settings(**request["settings"])
        load = partial(self._load, settings.device)
        if not request["sound"]:
            return Job(settings, np.zeros(0, np.float32), load, self._report)
        path, seconds = Path(request["sound"]), request["seconds"]
        samples, notices = self._hear(path, seconds, settings.audio_channel)
        return Job(settings, samples, load, self._report, path, (seconds or [0])[0], notices)

    def _hear(self, path: Path, seconds: tuple[float, float] | None, channel: int) -> "Sound":
        from ..audio import read_sound
        from ..rates import SAMPLE_RATE

        self._report("Reading the sound", 0)
        if not path.is_file():
            raise LipwrightError(f"There is no sound file at {path}. Check the path.")
        if seconds is None:
            return read_sound(path, channel=channel)
        start, end = (round(each * SAMPLE_RATE) for each in seconds)
        sound = _read_once(path, channel, *file_version(path))
        return sound._replace(samples=sound.samples[start:end])

    def _load(self, device: str) -> "Engine":
        from ..engine import Engine

        if self._engine is None or self._engine.device != device:
            self._report("Loading the model", 0)
            self._engine = None  # Its memory is free before the next one needs it.
            warn = partial(self._report, "Trying the graphics card", 0, on_card=True)
            self._engine = Engine(device, before_card=warn)
            self._report("Loading the model", 1)
        return self._engine


@lru_cache(maxsize=1)
def _read_once(path: Path, channel: int, *_version: int) -> "Sound":
    """A recording that is cut into many strips is decoded once."""
    from ..audio import read_sound

    return read_sound(path, from_picture=False, channel=channel)  # A strip starts at its sound.


def _give_memory_back() -> None:
    _read_once.cache_clear()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


def _explain(error: Exception) -> dict[str, str]:
    """An error as a reply. One with a traceback makes the parent start a new worker."""
    cause = error.__cause__ or error
    if isinstance(cause, MemoryError) or re.search(
        "out of memory|allocate memory|bad.alloc|start new thread", str(cause)
    ):
        message = "The model ran out of memory. Close other programs and try again."
    elif isinstance(error, LipwrightError | _CancelledError):
        return {"error": str(error)}
    elif isinstance(error, ImportError) and "DLL load failed" in str(error):
        message = (
            f"Windows could not load one of Lipwright's libraries ({error}). Install the current "
            "Microsoft Visual C++ Redistributable, and try again."
        )
    elif isinstance(error, ImportError):
        message = (
            f"The Python at {sys.executable} lacks a package that Lipwright needs ({error}). "
            "Install Lipwright again, into that Python if it is your own."
        )
    else:
        message = f"The model failed ({error!r}). Try again, or install Lipwright again."
    return {"error": message, "traceback": traceback.format_exc()}


def _listen(requests: TextIO, jobs: SimpleQueue[Path], cancelled: threading.Event) -> None:
    for line in requests:
        if path := json.loads(line):
            cancelled.clear()
            jobs.put(Path(path))
        else:
            cancelled.set()
    os._exit(0)  # The parent has gone, in whatever way, and nobody wants the job in hand.


def main() -> None:
    # Libraries get streams of their own. They print, and on Windows loading a DLL waits for any
    # read of standard input to end.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on.
    jobs: SimpleQueue[Path] = SimpleQueue()
    cancelled = threading.Event()
    threading.Thread(target=_listen, args=(requests, jobs, cancelled), daemon=True).start()
    server = _Server(replies, cancelled)
    with suppress(Exception):  # The first job meets the same fault, and reports it.
        importlib.import_module("..engine", __package__)
    while True:
        try:
            reply = server.do(pickle.loads(jobs.get().read_bytes()))
        except Exception as error:
            reply = _explain(error)
        print(json.dumps(reply), file=replies, flush=True)
