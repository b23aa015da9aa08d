"""What the worker can be asked to do. Each module here has `run(job, **arguments)`.

`Worker.run` names the module and gives the arguments. They and the result are built-in values,
such as bytes, lists and dicts: the two ends may have different versions of numpy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ....options.settings import Settings

if TYPE_CHECKING:
    from ....motion.performance import Floats
    from ...engine import Engine


@dataclass
class Job:
    settings: Settings
    samples: "Floats"
    """Mono, at 16 kHz. Empty if the job came with no sound."""
    load_engine: Callable[[], "Engine"]
    report: Callable[[str, float], None]
    """Takes a text and the fraction that is done. It raises once the job is cancelled."""
    path: Path | None = None
    start_seconds: float = 0.0
    """The sound's file, and where in it the samples begin."""
    notices: tuple[str, ...] = ()
    """What the user should know of that file."""

    @property
    def engine(self) -> "Engine":
        return self.load_engine()

    def hand_over_samples(self) -> "Floats":
        """The job forgets them, so that their memory is free once their user has done."""
        samples, self.samples = self.samples, self.samples[:0].copy()
        return samples
