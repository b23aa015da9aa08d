"""Rows, each a line to speak, and the jobs that they make up, each a file to write."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..common.outputs import identity
from ..errors import LipwrightError
from ..motion import manners
from ..motion.formats import importer
from ..motion.performance import Performance
from ..options.exports import DEFAULT_FPS, FLAME_FORMAT, SCENE_FORMATS, SHOT_FORMATS, check_fps
from ..options.given import Given, Options
from ..options.keying import Keying
from ..options.settings import Settings
from ..rigs.formats import fixed_fps

_LAST_FRAME = 1_000_000
_SCRIPT_NOT_USED = re.compile("The script .*not used")


@dataclass(frozen=True)
class Target:
    """What all the rows of one file must agree on."""

    format: str
    fps: float | None = None
    scene: Path | None = None
    run_scripts: bool = False
    flame_model: Path | None = None
    flame_vertices: bool = False
    clips: bool = False
    with_sound: bool = True
    """This and the option above apply only to the takes of a shot."""

    def __post_init__(self) -> None:
        if self.fps is not None:
            check_fps(self.fps, "--fps")
        if self.clips and self.format in SHOT_FORMATS:
            raise LipwrightError(f"A .{self.format} holds no clips. Leave out --clips.")
        if self.format in SCENE_FORMATS and not self.scene:
            raise LipwrightError(
                f"A .{self.format} needs a character. Give its file with --scene, or in the sheet."
            )
        if self.format == FLAME_FORMAT and not self.flame_model:
            raise LipwrightError(f"{FLAME_FORMAT} is fitted to a FLAME model. Give --flame-model.")

    def rate(self, usual: float | None = None) -> float:
        """Frames a second. `usual` is the scene's, for a line that it has already."""
        return fixed_fps(self.format) or self.fps or usual or DEFAULT_FPS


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
    """Its row number in the sheet, if there is one."""
    given: tuple[str, ...] = ()
    """The options that the user named. A character in a scene keeps its own for the others."""

    def __post_init__(self) -> None:
        if abs(self.start_frame or 0) > _LAST_FRAME:
            raise LipwrightError(f"The start frame is beyond {_LAST_FRAME:,}. Give a smaller one.")

    @property
    def is_shot(self) -> bool:
        return is_shot(self.audio)

    @property
    def notices(self) -> list[str]:
        """Of what was given and changes nothing."""
        is_given = "transcript" in self.given and self.settings.transcript
        unused = f"The script was not used, since {self.audio.name} is not a sound. Leave it out."
        has_no_sound = self.is_shot or importer(self.audio)
        return [unused] * bool(is_given and has_no_sound) + manners.notices(self.settings.direction)

    @property
    def changes(self) -> Given:
        """The `given` options' values, but for the script, which is a line's and not a take's."""
        values = Options(self.settings, self.keying).by_name
        return {name: values[name] for name in self.given if name != "transcript"}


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
    files: Sequence[str] = ()
    """The files that were written for the takes of a shot."""

    @classmethod
    def of(cls, row: Row, status: str, error: object = "") -> "RowResult":
        return cls(row.number, str(row.audio), str(row.out), status, str(error))

    @classmethod
    def heard(cls, row: Row, performance: Performance, notices: Iterable[str] = ()) -> "RowResult":
        doubts = {
            "silence": not performance.is_voiced,
            "still-voice": performance.still_voice,
            "script-mismatch": any(map(_SCRIPT_NOT_USED.match, performance.notices)),
        }
        return replace(
            cls.of(row, "made"),
            seconds=round(performance.seconds, 3),
            confidence=round(performance.confidence, 3),
            flags=[name for name, applies in doubts.items() if applies],
            notices=list(dict.fromkeys([*performance.notices, *row.notices, *notices])),
        )


@dataclass(frozen=True)
class Job:
    rows: tuple[Row, ...]
    recipe: str | None = None
    """A digest of all that it is made from, if it is to be remembered."""
    is_whole: bool = True
    """False if a row of its file was refused before it could join."""
    overwrite: bool = False

    @property
    def makes_several_files(self) -> bool:
        return self.rows[0].is_shot and self.target.format not in SHOT_FORMATS

    @property
    def out(self) -> Path:
        return self.rows[0].out

    @property
    def target(self) -> Target:
        return self.rows[0].target

    def results(self, status: str, error: object = "") -> list[RowResult]:
        return [RowResult.of(row, status, error) for row in self.rows]


def is_shot(source: Path) -> bool:
    """Whether a row names a scene, for the takes in it, in place of a sound."""
    return source.suffix.lower() == ".blend"


def plan(
    rows: Sequence[Row], inputs: Iterable[Path], unread: Sequence[RowResult]
) -> tuple[list[Job], list[RowResult]]:
    """A job for each file, and the rows that are refused, after those that could not be read.

    `inputs` are all the files that are read.
    """
    read = set(map(identity, set(inputs)))
    files: dict[str, list[Row]] = {}
    refused = list(unread)
    for row in rows:
        name = identity(row.out)
        others = files.get(name, [])
        if name in read:
            problem = f"{row.out} is an input, and would be overwritten. Give out another name."
        elif others and (
            row.target.format not in SCENE_FORMATS
            or row.out.name != others[0].out.name
            or row.is_shot
            or others[0].is_shot
        ):
            problem = clash(others[0].audio, row.audio, row.out)
        elif others and row.target != others[0].target:
            problem = f"An earlier row makes {row.out} from another scene or fps. Make them agree."
        else:
            files.setdefault(name, []).append(row)
            continue
        refused.append(RowResult.of(row, "failed", problem))
    lacking = {identity(Path(each.out)) for each in refused if each.out}
    jobs = [
        Job(tuple(own), is_whole=name not in lacking or own[0].target.format not in SCENE_FORMATS)
        for name, own in files.items()
    ]
    return jobs, refused


def clash(first: Path, second: Path, out: Path) -> str:
    return f"{first} and {second} would both be written to {out}. Rename one."
