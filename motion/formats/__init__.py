"""Curve files. A format is one module here, named as on the command line but with underscores.

It has `SUFFIX` and `encode`, and `decode` if it can be read as well.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Protocol, cast

from ...common.discovery import modules_in
from ..clips import Clip
from ..performance import Performance


class Format(Protocol):
    SUFFIX: str

    def encode(self, clip: Clip) -> bytes: ...


@cache
def formats() -> dict[str, Format]:
    return {
        name.replace("_", "-"): cast(Format, module)
        for name, module in modules_in(__name__).items()
        if hasattr(module, "encode")
    }


def importer(path: Path) -> Callable[[Path], Performance] | None:
    """What reads this file as a capture, unless it is a sound."""
    kinds = (each for each in formats().values() if path.suffix.lower() == each.SUFFIX)
    return next((each.decode for each in kinds if hasattr(each, "decode")), None)
