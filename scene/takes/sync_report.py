"""What Check Sync last found in a scene, kept with it so that an undo takes it back."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from ...errors import LipwrightError
from .markers import replace_markers

_KEY = "lipwright_sync"
_VERSION = 1


@dataclass(frozen=True)
class SyncReport:
    character: str
    first: int
    last: int
    """The frames that were checked."""
    frames_late: int | None
    """Negative if the mouth is early, and None if that cannot be told."""
    score: float
    """It is about 0 for another line's mouth, and at most 1."""
    summary: str
    weak: tuple[tuple[int, int, int], ...] = ()
    """The first and last frame of each weak stretch, and how late it is, or else 0."""

    @property
    def markers(self) -> list[tuple[int, str]]:
        return [
            (first, f"Weak sync {first}-{last}" + (f", {off_by(late)}" if late else ""))
            for first, last, late in self.weak
        ]


def off_by(frames_late: int) -> str:
    return f"{frame_count(frames_late)} {'late' if frames_late > 0 else 'early'}"


def frame_count(frames: int) -> str:
    return f"{abs(frames)} frame{'s' * (abs(frames) != 1)}"


def read_report(scene: Any) -> SyncReport | None:
    if _KEY not in scene:
        return None
    stored = json.loads(scene[_KEY])
    if stored.pop("version") > _VERSION:
        raise LipwrightError("A newer Lipwright checked this scene's sync. Update the add-on.")
    return SyncReport(**stored | {"weak": tuple(map(tuple, stored["weak"]))})


def show_report(scene: Any, report: SyncReport | None) -> None:
    """Replace the report and its markers."""
    former = read_report(scene)
    replace_markers(scene, former.markers if former else (), report.markers if report else ())
    scene.pop(_KEY, None)
    if report:
        scene[_KEY] = json.dumps({"version": _VERSION, **asdict(report)})
