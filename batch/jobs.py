"""Rows, each a line to speak, and the jobs that they make up, each a file to write."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import LipwrightError
from ..motion.formats import formats
from ..motion.performance import Performance
from ..motion.phones import has_speech
from ..options.keying import Keying
from ..options.settings import Settings
from ..rigs.flame import export as flame

SCENE_FORMATS = ("blend", "mp4", "glb", "fbx")
GAME_FORMAT = "game-json"
SUFFIXES = {
    **{name: each.SUFFIX for name, each in formats().items()},
    flame.NAME: flame.FlameFormat.SUFFIX,
    **{name: f".{name}" for name in SCENE_FORMATS},
}
"""Where formats share an ending, the first is the one that it stands for."""
_MOST_FPS = 1000
_LAST_FRAME = 1_000_000


@dataclass(frozen=True)
class Target:
    """What all the rows of one file must agree on."""

    format: str
    fps: float = 30.0
    scene: Path | None = None
    run_scripts: bool = False
    flame_model: Path | None = None
    flame_vertices: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.fps <= _MOST_FPS:
            raise LipwrightError(f"--fps is {self.fps:g}. Give a number from 1 to {_MOST_FPS}.")
        if self.format in SCENE_FORMATS and not self.scene:
            raise LipwrightError(f"A .{self.format} needs a character. Give the scene that has it.")
        if self.format == flame.NAME and not self.flame_model:
            raise LipwrightError(f"{flame.NAME} is fitted to a FLAME model. Give --flame-model.")


@dataclass(frozen=True)
class Row:
    audio: Path
    out: Path
    target: Target
    settings: Settings = field(default_factory=Settings)
    keying: Keying = field(default_factory=Keying)
    object: str | None = None
    start_frame: int | None = None
    clip: str = ""
    number: int | None = None
    """In the sheet, if there is one."""

    def __post_init__(self) -> None:
        if abs(self.start_frame or 0) > _LAST_FRAME:
            raise LipwrightError(f"The start frame is beyond {_LAST_FRAME:,}. Give a smaller one.")


@dataclass(frozen=True)
class RowResult:
    """What became of a row."""

    row: int | None
    audio: str
    out: str
    status: str
    """made, kept, failed, or in a dry run, due."""
    error: str = ""
    seconds: float | None = None
    confidence: float | None = None
    flags: Sequence[str] = ()
    notices: Sequence[str] = ()

    @classmethod
    def of(cls, row: Row, status: str, error: object = "") -> "RowResult":
        return cls(row.number, str(row.audio), str(row.out), status, str(error))

    @classmethod
    def heard(cls, row: Row, performance: Performance, notices: Iterable[str] = ()) -> "RowResult":
        doubts = {
            "silence": not has_speech(performance.phones),
            "script-mismatch": row.settings.transcript
            and performance.notices
            and not performance.words,
        }
        return replace(
            cls.of(row, "made"),
            seconds=round(performance.seconds, 3),
            confidence=round(performance.confidence, 3),
            flags=[name for name, applies in doubts.items() if applies],
            notices=list(dict.fromkeys([*performance.notices, *notices])),
        )


@dataclass(frozen=True)
class Job:
    rows: tuple[Row, ...]
    recipe: str | None = None
    """A digest of all that it is made from, if it is to be remembered."""

    @property
    def out(self) -> Path:
        return self.rows[0].out

    @property
    def target(self) -> Target:
        return self.rows[0].target

    def results(self, status: str, error: object = "") -> list[RowResult]:
        return [RowResult.of(row, status, error) for row in self.rows]


def format_of(out: Path, wanted: str | None) -> str:
    """The ending decides. `wanted` chooses among the formats that share one."""
    names = [name for name, suffix in SUFFIXES.items() if suffix == out.suffix.lower()]
    if not names:
        endings = " ".join(dict.fromkeys(SUFFIXES.values()))
        raise LipwrightError(
            f"Lipwright cannot make {out}. Give it one of these endings: {endings}"
        )
    return wanted if wanted and wanted in names else names[0]


def identity(path: Path) -> str:
    """The same for all ways to name a file, on disks that ignore case as well."""
    return os.path.realpath(path).casefold()


def plan(rows: Sequence[Row], inputs: Iterable[Path]) -> tuple[list[Job], list[RowResult]]:
    """A job for each file, and the rows that are refused. `inputs` are all the files read."""
    read = set(map(identity, set(inputs)))
    files: dict[str, list[Row]] = {}
    refused = []
    for row in rows:
        name = identity(row.out)
        others = files.get(name, [])
        if name in read:
            problem = f"{row.out} is an input, and would be overwritten. Give out another name."
        elif others and (
            row.target.format not in SCENE_FORMATS or row.out.name != others[0].out.name
        ):
            problem = clash(others[0].audio, row.audio, row.out)
        elif others and row.target != others[0].target:
            problem = f"An earlier row makes {row.out} from another scene or fps. Make them agree."
        else:
            files.setdefault(name, []).append(row)
            continue
        refused.append(RowResult.of(row, "failed", problem))
    return [Job(tuple(each)) for each in files.values()], refused


def clash(first: Path, second: Path, out: Path) -> str:
    return f"{first} and {second} would both be written to {out}. Rename one."
