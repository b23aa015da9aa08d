"""Where the worker's Python and its packages are, on this machine."""

import importlib.util
import os
import platform
import sys
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import LipwrightError

_MACHINES = {"Windows": ("AMD64",), "Darwin": ("arm64",), "Linux": ("x86_64",)}
PYTHONS = ("3.11", "3.13")
"""The Python versions of Blender's own builds. The zips have wheels for these."""
_OLDEST_MACOS = 14
_OWN_PYTHON = "install Lipwright with pip, and name that Python in the add-on's preferences."


@dataclass(frozen=True)
class Python:
    executable: str
    packages: Path | None = None
    """A folder of packages that comes before the interpreter's own."""
    variables: dict[str, str] = field(default_factory=dict)

    def command(self, script: Path) -> list[str]:
        # Isolated, so that nothing of the user's own Python set-up can break it.
        return [
            self.executable,
            "-I",
            str(script),
            *([str(self.packages)] if self.packages else []),
        ]


@dataclass(frozen=True)
class Installation:
    """The defaults describe a pip installation. The add-on fills these in from its preferences."""

    own_python: str = ""
    is_extension: bool = False

    def python(self) -> Python:
        """The one that was chosen, or else this very one, with the wheels that it has."""
        if chosen := os.environ.get("LIPWRIGHT_PYTHON") or self.own_python:
            return Python(chosen)
        found = importlib.util.find_spec("onnxruntime")
        if self.is_extension and (problem := _unsupported(has_wheels=found is not None)):
            raise LipwrightError(problem)
        return Python(
            sys.executable, Path(found.origin).parents[1] if found and found.origin else None
        )

    def problem(self) -> str:
        """Why the worker cannot run, or nothing."""
        try:
            self.python()
        except LipwrightError as error:
            return str(error)
        return ""


def _unsupported(has_wheels: bool) -> str:
    system, machine = platform.system(), platform.machine()
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    if system == "Darwin" and machine != "arm64":
        return (
            "Lipwright does not run on Intel Macs. On Apple silicon, use the Apple silicon build "
            "of Blender."
        )
    if system == "Darwin" and int(platform.mac_ver()[0].partition(".")[0] or 99) < _OLDEST_MACOS:
        return f"Lipwright needs macOS {_OLDEST_MACOS} or later. Update macOS to use it."
    if has_wheels:
        return ""
    if machine not in _MACHINES.get(system, ()):
        return f"There is no Lipwright zip for {system} on {machine}. To use it here, {_OWN_PYTHON}"
    if version not in PYTHONS:
        return (
            f"This Blender has Python {version}, and Lipwright's zips are for "
            f"{' and '.join(PYTHONS)}. Use a Blender from blender.org, or {_OWN_PYTHON}"
        )
    return (
        "This copy of Lipwright has no wheels for this system, as when it is a zip of the source "
        "code. Install the release's zip that is named after your system."
    )
