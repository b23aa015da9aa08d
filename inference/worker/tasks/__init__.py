"""What the worker can be asked to do. Each module here has `run(job, **arguments)`.

`Worker.run` names the module and gives the arguments. They and the result are built-in values,
such as bytes, lists and dicts: the two ends may have different versions of numpy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ....options.settings import Settings

if TYPE_CHECKING:
    from ....motion.performance import Floats
    from ...engine import Engine


@dataclass(frozen=True)
class Job:
    settings: Settings
    samples: "Floats"
    """Mono, at 16 kHz. Empty if the job came with no sound."""
    engine: "Engine"
    report: Callable[[str, float], None]
    """Takes a text and the fraction that is done. It raises once the job is cancelled."""
