"""Where the worker's Python and models are, on this machine."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import LipwrightError
from .environment import Environment


@dataclass(frozen=True)
class Python:
    executable: str
    packages: Path | None = None
    """A folder of packages to use in place of the interpreter's own."""
    variables: dict[str, str] = field(default_factory=dict)

    def command(self, script: Path) -> list[str]:
        if self.packages:
            return [self.executable, "-I", "-S", str(script), str(self.packages)]
        return [self.executable, "-I", str(script)]


@dataclass(frozen=True)
class Installation:
    """The defaults describe a pip installation. The add-on fills these in from its preferences."""

    own_python: str = ""
    encoder_folder: str = ""
    environment: Environment | None = None
    online: bool = True

    @property
    def is_managed(self) -> bool:
        """Whether the worker uses the packages that Set Up installs."""
        return bool(self.environment) and not self._chosen_python

    @property
    def _chosen_python(self) -> str:
        return os.environ.get("LIPWRIGHT_PYTHON") or self.own_python

    def python(self) -> Python:
        if self._chosen_python or self.environment is None:
            return Python(self._chosen_python or sys.executable)
        if problem := self.environment.problem():
            raise LipwrightError(f"{problem}. Click Set Up in the Lip Sync panel.")
        return self.managed_python()

    def managed_python(self) -> Python:
        assert self.environment is not None
        models = str(self.environment.models)
        return Python(
            self.environment.interpreter(),
            self.environment.packages,
            {"LIPWRIGHT_CACHE": models, "HF_HUB_CACHE": models},
        )
