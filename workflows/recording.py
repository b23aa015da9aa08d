"""Record: a character follows a microphone, and then speaks the recording as any other line."""

import json
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..common.files import library
from ..errors import LipwrightError
from ..motion.face import Face
from ..options.live import for_live
from ..runtime.task import Progress, Task
from ..runtime.worker import WORKER
from ..scene.properties import read_options
from ..scene.puppet import puppet
from ..scene.strips import sound
from ..scene.takes import takes
from .requests import speaking_file

_LEAST_FPS = 30


def recording(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    microphone: str,
    is_stopped: Callable[[], bool],
) -> Task[list[str]]:
    """The strip starts on the current frame. However the recording ends, its file is kept."""
    speaker, frame, path = takes.speaker(scene, character), scene.frame_current, _new_path()
    settings = for_live(read_options(takes.choices(scene, character).options)[0])
    fps = max(sound.fps(scene), _LEAST_FPS)
    job = WORKER.run("record", settings, path=str(path), microphone=microphone, fps=fps)
    notice, shown = "", ""
    try:
        with closing(job), puppet(speaker) as show:
            for progress in job:
                if is_stopped():
                    break
                if not progress.text.startswith("{"):
                    yield progress
                    continue
                news = json.loads(progress.text)
                if progress.text != shown:
                    face: Any = {n: np.array(v, np.float32) for n, v in news["face"].items()}
                    show(Face(**face))
                notice, shown = news["notice"], progress.text
                minutes, seconds = divmod(int(news["seconds"]), 60)
                text = "No sound is arriving" if notice else f"Recording {minutes}:{seconds:02}"
                yield Progress(text, progress.fraction)
    except LipwrightError as error:
        if not shown:
            raise
        notice = f"The recording ended early. {error}"
    if not shown:
        raise LipwrightError("Nothing was recorded. Wait for the level meter before you speak.")
    try:
        yield from WORKER.load(settings)  # It waits until the recorder has let go of the file.
        notices = yield from speaking_file(scene, character, path, frame, None, None)
    except LipwrightError as error:
        raise LipwrightError(f"{notice or error} The recording is kept as {path}.") from error
    return [notice, *notices] if notice else notices


def _new_path() -> Path:
    """A path beside the .blend file, or in the user's library while that has not been saved."""
    blend = bpy.data.filepath
    folder = Path(blend).parent / "recordings" if blend else library("recordings")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LipwrightError(
            f"{folder} cannot be made ({error.strerror}). Save the file in another place."
        ) from error
    return folder / time.strftime("Recording %Y-%m-%d %H.%M.%S.wav")
