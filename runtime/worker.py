"""The warm worker, as its parent sees it. `inference/worker/serve.py` is the other end."""

import atexit
import base64
import json
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..common.notices import card_failed
from ..errors import LipwrightError
from ..motion.performance import Performance
from ..options.settings import Settings
from . import locators
from .installation import Installation, Python
from .process import Process
from .task import Progress, Task

_LAUNCHER = Path(__file__).with_name("launch.py")
_TEST_LINE = Path(__file__).parents[1] / "demo" / "line.flac"
_TEST_SECONDS = (0, 1.5)
THREADS = {"OPENBLAS_NUM_THREADS": "1", "GOMP_SPINCOUNT": "10000", "KMP_BLOCKTIME": "1"}
"""Threads that spin for long make the networks many times slower beside numpy or a busy Blender."""
_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(2**22), "MALLOC_TRIM_THRESHOLD_": str(2**24)}
"""Without these, glibc gives each window's memory back, and taking it again is a tenth of a line's
time.
"""
_TUNING = THREADS | _HEAP
_CANCEL_SECONDS = 3.0
"""How long a new job waits for a cancelled one to stop, before the worker is replaced."""


def _locate() -> Installation:
    return locators[-1]() if locators else Installation()


class Worker:
    """Starts on first use, does one job at a time, and starts afresh after any mishap."""

    def __init__(self) -> None:
        self.locate: Callable[[], Installation] = _locate
        self.patience_seconds = 180.0
        """With no word from it for this long, the worker is taken to hang."""
        self.description = ""
        """The device and precision last in use."""
        self.notice = ""
        """Why that is the CPU, if the graphics card failed."""
        self.process: Process | None = None
        self._on_card = False
        self._card_crash = ""
        self._started_as: object = None
        self._last_heard = 0.0
        self._in_job = False
        self._owes_reply = False

    def perform(self, sound: Path, settings: Settings) -> Task[Performance]:
        return Performance.from_bytes((yield from self.perform_stored(sound, settings)))

    def perform_stored(
        self, sound: Path, settings: Settings, seconds: tuple[float, float] | None = None
    ) -> Task[bytes]:
        """The Performance of a sound file, or of the stretch between two `seconds`, as bytes."""
        return self.run("perform", settings, sound, seconds)

    def load(self, settings: Settings) -> Task[None]:
        """Load the networks that these settings need."""
        return self.run("load", settings)

    def test(self, device: str = "auto") -> Task[None]:
        """Check the files and the engines, in a new worker, which tries the card afresh."""
        self.stop_if_idle(0)
        self._card_crash = ""
        return self.run("self_test", Settings(device=device), _TEST_LINE, _TEST_SECONDS)

    def run(
        self,
        task: str,
        settings: Settings,
        sound: Path | None = None,
        seconds: tuple[float, float] | None = None,
        **arguments: object,
    ) -> Task[Any]:
        """The result of the module `task` of `inference/worker/tasks`."""
        job = {
            "task": task,
            "settings": asdict(settings),
            "sound": sound and str(sound.absolute()),
            "seconds": seconds and tuple(map(float, seconds)),
            "arguments": arguments,
        }
        reply = yield from self._ask_or_fall_back(job)
        return pickle.loads(base64.b64decode(reply["result"]))

    def start(self) -> None:
        """Let it get ready while its first job is prepared. Any fault is left to that job."""
        with suppress(LipwrightError):
            self._start(self.locate().python())

    def stop(self) -> None:
        if self.process:
            self.process.end()
        self.process, self._owes_reply, self._on_card = None, False, False

    def stop_if_idle(self, seconds: float) -> None:
        if not self._in_job and time.monotonic() - self._last_heard >= seconds:
            self.stop()

    def _ask_or_fall_back(self, job: dict[str, Any]) -> Task[dict[str, Any]]:
        """Once a graphics driver has taken a worker down, the CPU does every job."""
        if not self._card_crash:
            try:
                return (yield from self._ask(job))
            except LipwrightError:
                if not self._card_crash:
                    raise
        return (yield from self._ask(job | {"settings": job["settings"] | {"device": "cpu"}}))

    def _ask(self, job: dict[str, Any]) -> Task[dict[str, Any]]:
        if self._in_job:
            raise LipwrightError("Lipwright is busy. Wait for it, or press Esc to cancel.")
        self._in_job = True
        try:
            process = yield from self._ready(self.locate().python())
            # In a file, because a long script would fill the pipe and hold the parent up.
            request = process.folder / "job"
            request.write_bytes(pickle.dumps(job, protocol=5))
            self._owes_reply = True
            process.send(json.dumps(str(request)))
            reply = yield from self._await(process)
        finally:
            self._in_job = False
            if self.process and self._owes_reply:
                self.process.send(json.dumps(None))
        if "error" in reply:
            if "traceback" in reply:
                print(reply["traceback"], file=sys.stderr)
                self.stop()
            raise LipwrightError(reply["error"])
        if reply["description"]:
            self.description, self.notice = (
                reply["description"],
                self._card_crash or reply["notice"],
            )
        return reply

    def _ready(self, python: Python) -> Task[Process]:
        deadline = time.monotonic() + _CANCEL_SECONDS
        while self.process and self._owes_reply and time.monotonic() < deadline:
            self._read(self.process)
            yield Progress("Starting", 0)
        if self.process:
            gone = self._owes_reply or self.process.exit_code() is not None
            if gone or self._started_as != python:
                self.stop()
        return self._start(python)

    def _start(self, python: Python) -> Process:
        if not self.process:
            tuning = {name: os.environ.get(name, ours) for name, ours in _TUNING.items()}
            self.process = Process(python.command(_LAUNCHER), tuning | python.variables)
            self._started_as = python
        self._last_heard = time.monotonic()
        return self.process

    def _await(self, process: Process) -> Task[dict[str, Any]]:
        progress = Progress("Starting", 0.0)
        while True:
            ended = process.exit_code() is not None
            if message := self._read(process):
                if not self._owes_reply:
                    return message
                progress, self._on_card = Progress(*message["progress"]), message["on_card"]
            if ended or time.monotonic() - self._last_heard > self.patience_seconds:
                cause = f"ended ({process.last_words()})" if ended else "stopped answering"
                if self._on_card:
                    self._card_crash = card_failed(f"the worker {cause}")
                self.stop()
                raise LipwrightError(
                    f"Lipwright's worker {cause}. Try again, or install Lipwright again."
                )
            yield progress

    def _read(self, process: Process) -> dict[str, Any] | None:
        """The worker's latest message, if there is a new one."""
        if not (lines := process.new_lines()):
            return None
        message: dict[str, Any] = json.loads(lines[-1])
        self._last_heard = time.monotonic()
        self._owes_reply = "progress" in message
        return message


WORKER = Worker()
atexit.register(WORKER.stop)
