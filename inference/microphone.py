"""A microphone's sound, and the face that follows it, frame by frame as each falls due."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import miniaudio
import numpy as np
from numpy.typing import NDArray

from ..errors import LipwrightError
from ..options.live import MICROPHONE_RATE
from .live import LOOK_AHEAD_SECONDS, FaceStream, Frame

Samples = NDArray[np.int16]

SILENT = (
    "The microphone gives no sound at all. Unmute it, choose another, or allow this program to "
    "use it in your system's privacy settings."
)
"""macOS refuses permission by sending silence."""
_CHUNK_MILLISECONDS = 10
_PATIENCE_SECONDS = 3.0
_MOST_BEHIND_SAMPLES = MICROPHONE_RATE // 2
"""On a machine that cannot keep up, the face skips sound, so that it never falls further behind."""
_BACKENDS = [
    miniaudio.Backend[name] for name in ("WASAPI", "COREAUDIO", "PULSEAUDIO", "ALSA", "JACK")
]
"""Left to itself, miniaudio ends with a device that does not exist and records silence."""
_ACCESS_DENIED = -5


class Moment(NamedTuple):
    samples: Samples
    """The sound that has arrived since the moment before."""
    frames: list[Frame]
    """The frames that are now due to be shown."""
    is_dead: bool
    """Whether every sample so far has been zero, for longer than any real microphone's are."""


def microphone_names() -> list[str]:
    return list(_devices())


@contextmanager
def opened(name: str) -> Iterator[Iterator[Samples]]:
    """The mono sound of the microphone whose name holds `name`, or else of the system's choice."""
    arrived: SimpleQueue[Any] = SimpleQueue()

    def receiver() -> Generator[None, Any, None]:
        while True:
            arrived.put((yield))

    next(receiving := receiver())
    try:
        device = miniaudio.CaptureDevice(
            nchannels=1,
            sample_rate=MICROPHONE_RATE,
            buffersize_msec=_CHUNK_MILLISECONDS,
            device_id=_find(name),
            backends=_BACKENDS,
            app_name="Lipwright",
        )
        device.start(receiving)
    except miniaudio.MiniaudioError as error:
        cause = "is not allowed" if error.args[-1] == _ACCESS_DENIED else "failed"
        raise LipwrightError(
            f"Opening the microphone {cause} ({error.args[0]}). Allow this program to use it in "
            "your system's privacy settings, and close any other program that is using it."
        ) from error
    with device:
        yield _sound(arrived)


def follow(sound: Iterator[Samples], stream: FaceStream) -> Iterator[Moment]:
    """The microphone's own clock says when a frame is due, so the face cannot drift from it."""
    waiting: deque[Frame] = deque()
    is_silent = True
    for samples in sound:
        waiting += stream.feed(samples[-_MOST_BEHIND_SAMPLES:])
        now, due = stream.seconds - LOOK_AHEAD_SECONDS, []
        while waiting and waiting[0].seconds <= now:
            due.append(waiting.popleft())
        is_silent = is_silent and not samples.any()
        yield Moment(samples, due, is_silent and now > _PATIENCE_SECONDS)


def _sound(arrived: SimpleQueue[Any]) -> Iterator[Samples]:
    with suppress(Empty):
        while True:
            chunks = [arrived.get(timeout=_PATIENCE_SECONDS)]
            chunks += [arrived.get() for _ in range(arrived.qsize())]
            yield np.frombuffer(b"".join(chunks), np.int16)
    raise LipwrightError("The microphone has stopped. Plug it in again, or choose another.")


def _devices() -> dict[str, Any]:
    with suppress(miniaudio.MiniaudioError):
        return {each["name"]: each["id"] for each in miniaudio.Devices(_BACKENDS).get_captures()}
    return {}


def _find(name: str) -> Any:
    if not (devices := _devices()):
        raise LipwrightError("There is no microphone. Plug one in, and try again.")
    if not name or name in devices:
        return devices.get(name)
    found = [each for each in devices if name.casefold() in each.casefold()]
    if len(found) != 1:
        problem = "Several microphones are" if found else "No microphone is"
        choices = ", ".join(f'"{each}"' for each in found or devices)
        raise LipwrightError(f'{problem} called "{name}". Choose from: {choices}.')
    return devices[found[0]]
