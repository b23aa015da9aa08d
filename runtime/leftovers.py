"""What version 0.1.0 downloaded into the add-on's user folder: up to 10 GB that nothing needs."""

import os
import shutil
from pathlib import Path

from ..errors import LipwrightError
from .task import Progress, Task


def leftovers(user_folder: Path) -> list[Path]:
    folders = (user_folder / name for name in ("packages", "downloads", "staging", "models"))
    return [each for each in folders if each.is_dir()]


def deleting(user_folder: Path) -> Task[None]:
    """A folder at a time, since torch has some ten thousand files."""
    found = leftovers(user_folder)
    for done, folder in enumerate(found):
        if folder.is_symlink():  # What it leads to may be shared, and is not ours to delete.
            folder.unlink()
        # Some of torch's files lie deeper than Windows' usual limit on a path allows.
        for inner, _, _ in os.walk(rf"\\?\{folder}" if os.name == "nt" else folder, topdown=False):
            shutil.rmtree(inner, ignore_errors=True)
            yield Progress("Deleting", done / len(found), waiting=False)
    if remaining := leftovers(user_folder):
        raise LipwrightError(
            f"{remaining[0]} could not be deleted. Close any other Blender, and try again."
        )
