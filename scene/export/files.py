"""Letting Blender write a file: quietly, and with one line if it fails."""

import errno
import gc
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

import bpy

_LEAST_FREE_BYTES = 2**16


@contextmanager
def silenced(*streams: int) -> Iterator[None]:
    """Blender prints as it opens, exports and renders, partly from C."""
    kept = {stream: os.dup(stream) for stream in streams}
    _flush()
    with Path(os.devnull).open("wb") as nowhere:
        for stream in streams:
            os.dup2(nowhere.fileno(), stream)
    try:
        yield
    finally:
        _flush()
        for stream, copy in kept.items():
            os.dup2(copy, stream)
            os.close(copy)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Wrap this round an operator that writes `path`, to raise its failure as Python's own writes
    do.

    An operator's error is a whole traceback, or a message from C, and then the place of the call.
    """
    path.touch()
    path.unlink()
    collects = gc.isenabled()
    gc.disable()  # The exporters make a few lists for each vertex, and collecting slows them.
    try:
        with silenced(1, 2), redirect_stderr(io.StringIO()):
            yield
    except RuntimeError as error:
        text = str(error).partition("\nLocation:")[0].strip()
        known = (code for code in (errno.ENOSPC, errno.EFBIG) if os.strerror(code) in text)
        check_room(path)
        code = next(known, 0)
        cause = os.strerror(code) if code else (text or repr(error)).splitlines()[-1]
        raise OSError(code, cause) from error
    finally:
        if collects:
            gc.enable()


def check_room(path: Path) -> None:
    """Blender's movie and sound writers report success when the disk has cut them short."""
    if shutil.disk_usage(path.parent).free < _LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def try_room(path: Path, size: int) -> None:
    """Write that many bytes and remove them. Blender aborts if a sound's disk or quota fills."""
    try:
        with path.open("wb") as file:
            for _ in range(size // _LEAST_FREE_BYTES + 2):
                file.write(bytes(_LEAST_FREE_BYTES))
    finally:
        path.unlink(missing_ok=True)


def save_blend(path: Path) -> None:
    try:
        with writing(path):
            bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()), copy=True, compress=True)
    finally:
        path.with_name(f"{path.name}@").unlink(missing_ok=True)


def _flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
