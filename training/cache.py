"""Slow results kept on disk, so that a stopped run goes on where it was."""

import logging
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

log = logging.getLogger(__name__)

Array = NDArray[Any]


@dataclass(frozen=True)
class Cache:
    folder: Path

    @classmethod
    def at(cls, folder: Path | None) -> "Cache":
        """The cache in `folder`, or else in the user's cache folder."""
        usual = os.environ.get("LIPWRIGHT_CACHE") or platformdirs.user_cache_dir("lipwright")
        return cls(folder or Path(usual) / "training")

    def inside(self, name: str) -> "Cache":
        return Cache(self.folder / name)

    def arrays(self, name: str, make: Callable[[], Mapping[str, Array]]) -> dict[str, Array]:
        """What `make` returns, mapped from disk. It is called only if `name` is not there whole."""
        entry = self.folder / name
        if not entry.exists():
            log.info("Making %s", name)
            made = make()
            partial = entry.with_name(f"{entry.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            for key, array in made.items():
                np.save(partial / f"{key}.npy", array)
            partial.rename(entry)
        return {path.stem: np.load(path, mmap_mode="r") for path in entry.glob("*.npy")}
