"""Every curve file that can be written: those of `motion.formats`, and those that need a rig."""

from functools import lru_cache
from pathlib import Path
from typing import cast

from ..common.files import file_version
from ..errors import LipwrightError
from ..motion.formats import Format, formats
from .avatars import vmd, vrma
from .flame import export as flame

_AVATAR_FORMATS = {"vrma": cast(Format, vrma), "vmd": cast(Format, vmd)}


def curve_format(name: str, flame_model: Path | None = None, vertices: bool = False) -> Format:
    if name != flame.NAME:
        return (formats() | _AVATAR_FORMATS)[name]
    if not flame_model:
        raise LipwrightError(f"{flame.NAME} is fitted to a FLAME model. Choose its .pkl or .npz.")
    return _fitted(flame_model, vertices, file_version(flame_model))


def fixed_fps(name: str) -> float | None:
    """The only frame rate that a format can hold, if there is one."""
    return getattr(_AVATAR_FORMATS.get(name), "FPS", None)


@lru_cache(maxsize=2)
def _fitted(model: Path, vertices: bool, _version: tuple[int, ...]) -> Format:
    return flame.FlameFormat(model, vertices)
