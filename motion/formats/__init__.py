"""Curve files. A format is one module here, named as on the command line but with underscores."""

from typing import Protocol, cast

from ...discovery import modules_in
from ...settings import Settings
from ..performance import Performance


class Format(Protocol):
    SUFFIX: str

    def encode(self, performance: Performance, fps: float, settings: Settings) -> bytes: ...


def formats() -> dict[str, Format]:
    return {
        name.replace("_", "-"): cast(Format, module)
        for name, module in modules_in(__name__).items()
        if hasattr(module, "encode")
    }
