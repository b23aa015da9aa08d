"""The worker's loop. `runtime/worker.py` is the other end.

Each line of input is JSON: the path of a job file, or null to cancel the job in hand. Each line of
output is JSON too: any number that report progress, then one reply. The jobs themselves are
the modules of `tasks`.
"""

import base64
import ctypes
import gc
import importlib
import json
import os
import pickle
import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TextIO

from ...common.files import file_version
from ...errors import LipwrightError

if TYPE_CHECKING:
    from ...motion.performance import Floats
    from ..engine import Engine

Report = Callable[[str, float], None]

_LONG_SOUND_BYTES = 2**25
"""About nine minutes."""


class _CancelledError(Exception):
    pass


class _Server:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._engine: Engine | None = None
        self._loaded_as: object = None

    def do(self, job: dict[str, Any]) -> dict[str, Any]:
        import numpy as np

        from ...options.settings import Settings
        from .tasks import Job

        settings, sound = Settings(**job["settings"]), job["sound"]
        samples = self._hear(Path(sound), job["seconds"]) if sound else np.zeros(0, np.float32)
        engine = self._load(settings.device, job["encoder_folder"])
        task = importlib.import_module(f".tasks.{job['task']}", __package__)
        result = task.run(Job(settings, samples, engine, self._report), **job["arguments"])
        if samples.nbytes > _LONG_SOUND_BYTES:  # The parent is about to need that memory.
            del samples
            _give_memory_back()
        return {
            "description": engine.description,
            "result": base64.b64encode(pickle.dumps(result, protocol=5)).decode(),
        }

    def _hear(self, sound: Path, seconds: tuple[float, float] | None) -> "Floats":
        from ..audio import read_audio
        from ..rates import SAMPLE_RATE

        self._report("Reading the sound", 0)
        if not sound.is_file():
            raise LipwrightError(f"There is no sound file at {sound}. Check the path.")
        if seconds is None:
            return read_audio(sound)
        start, end = (round(each * SAMPLE_RATE) for each in seconds)
        return _read_once(sound, *file_version(sound))[start:end]

    def _load(self, device: str, encoder_folder: str | None) -> "Engine":
        if self._engine is None or self._loaded_as != (device, encoder_folder):
            self._report("Loading the model", 0)
            self._engine = None  # Its memory is free before the next one needs it.
            self._engine = _import_engine()(
                device=device,
                encoder_folder=Path(encoder_folder) if encoder_folder else None,
                progress=lambda done: self._report("Fetching the model", done),
            )
            self._loaded_as = (device, encoder_folder)
        return self._engine


@cache
def _import_engine() -> type["Engine"]:
    """Searching torch's modules for garbage, again and again, is an eighth of importing them."""
    gc.disable()
    from ..engine import Engine

    gc.freeze()
    gc.enable()
    return Engine


@lru_cache(maxsize=1)
def _read_once(sound: Path, *_version: int) -> "Floats":
    """A recording that is cut into many strips is decoded once."""
    from ..audio import read_audio

    return read_audio(sound, from_picture=False)  # A strip starts at its first sample.


def _give_memory_back() -> None:
    _read_once.cache_clear()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


def _explain(error: Exception) -> dict[str, str]:
    """An error as a reply. One with a traceback makes the parent start a new worker."""
    cause = error.__cause__ or error
    if isinstance(cause, MemoryError) or re.search("out of memory|allocate memory", str(cause)):
        message = (
            "The model ran out of memory. Close other programs and try again, or set Device to cpu."
        )
    elif isinstance(error, LipwrightError | _CancelledError):
        return {"error": str(error)}
    elif isinstance(error, ImportError):
        message = (
            f"The Python at {sys.executable} lacks a package that Lipwright needs ({error}). "
            "Install it there, or use Repair in the add-on's preferences."
        )
    else:
        message = f"The model failed ({error!r}). Try again, or use Repair in the preferences."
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

    def report(text: str, fraction: float) -> None:
        if cancelled.is_set():
            raise _CancelledError
        print(json.dumps({"progress": [text, float(fraction)]}), file=replies, flush=True)

    server = _Server(report)
    while True:
        try:
            reply = server.do(pickle.loads(jobs.get().read_bytes()))
        except Exception as error:
            reply = _explain(error)
        print(json.dumps(reply), file=replies, flush=True)
