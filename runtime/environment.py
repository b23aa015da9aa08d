"""The packages that Set Up installs for the worker, in the add-on's user folder.

They lie in a plain folder, not a virtual environment, so that they keep working when Blender is
upgraded or the folder is copied to the new version's settings.
"""

import json
import sys
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

_PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


@cache
def requirements() -> dict[str, list[str]]:
    """What the worker imports, and what is wanted only for its data."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    return {
        "code": project["project"]["dependencies"],
        "data": project["project"]["optional-dependencies"]["demo"],
    }


@dataclass(frozen=True)
class Environment:
    folder: Path

    @property
    def packages(self) -> Path:
        return self.folder / "packages"

    @property
    def downloads(self) -> Path:
        """Kept until the packages are in, so that an interrupted set-up fetches nothing twice."""
        return self.folder / "downloads"

    @property
    def models(self) -> Path:
        return self.folder / "models"

    def problem(self) -> str:
        """Why it cannot be used, or nothing."""
        if problem := self.packages_problem():
            return problem
        return "" if self._stamp()["works"] else "Set-up was not finished"

    def packages_problem(self) -> str:
        stamp = self._stamp()
        if not stamp:
            return "Lipwright is not set up yet"
        if stamp["requirements"] != requirements():
            return "This version needs newer packages"
        if not Path(self.interpreter()).is_file():
            return "This Blender needs newer packages"
        return ""

    def interpreter(self) -> str:
        """This Blender's Python if the packages fit it, or else the one that installed them."""
        stamp = self._stamp()
        return sys.executable if stamp["version"] == _PYTHON_VERSION else str(stamp["python"])

    def stamp_installed(self, packages: Path) -> None:
        stamp = {
            "requirements": requirements(),
            "python": str(Path(sys.executable).resolve()),
            "version": _PYTHON_VERSION,
            "works": False,
        }
        (packages / "lipwright.json").write_bytes(json.dumps(stamp).encode())

    def stamp_working(self) -> None:
        stamp = self._stamp() | {"works": True}
        (self.packages / "lipwright.json").write_bytes(json.dumps(stamp).encode())

    def _stamp(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.packages / "lipwright.json").read_bytes()))
        except (OSError, ValueError):
            return {}
