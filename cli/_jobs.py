"""What `export`, `apply` and `batch` share: their options as rows, and running those rows."""

import argparse
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..batch import ledger, report
from ..batch.jobs import Row, RowResult, Target, is_shot, plan
from ..batch.running import make_all, rehearse, sort_out
from ..common.outputs import identity
from ..errors import LipwrightError
from ..options.exports import (
    AVATAR_FORMATS,
    FLAME_FORMAT,
    FORMATS,
    GAME_FORMAT,
    SCENE_FORMATS,
    format_of,
)
from ..options.keying import KEYING_OPTIONS, Keying
from ..options.paths import files_of
from ..options.settings import OPTIONS, Settings
from ._progress import Bar
from ._shared import add_options, add_settings, say, settings_for
from ._wording import for_command_line

_ALL_OPTIONS = (*OPTIONS, *KEYING_OPTIONS)
_FORCE = "make even what is up to date, and replace files that Lipwright did not make"


def add_row_options(parser: argparse.ArgumentParser, needs_scene: bool = False) -> None:
    group = parser.add_argument_group("character")
    group.add_argument(
        "--scene",
        type=Path,
        required=needs_scene,
        metavar="IN.blend",
        help="or a .fbx, .glb or .vrm",
    )
    group.add_argument("--object", metavar="NAME", help="who speaks (default: the only character)")
    group.add_argument(
        "--start-frame", type=int, metavar="N", help="(default: the scene's first frame)"
    )
    group.add_argument(
        "--run-scripts", action="store_true", help="run the Python that is stored in the scene"
    )
    add_settings(parser)
    add_options(parser.add_argument_group("keys"), KEYING_OPTIONS, Keying)
    parser.add_argument("--force", action="store_true", help=_FORCE)
    # An option that is not given is None, since a character that has a take keeps its own.
    parser.set_defaults(**dict.fromkeys(_ALL_OPTIONS))
    parser.set_defaults(clip="", format=None, fps=None, flame_model=None, flame_vertices=False)
    parser.set_defaults(dry_run=False, shard=None, scheduler=None, report=None)
    parser.set_defaults(clips=False, with_sound=True)


def add_run_options(parser: argparse.ArgumentParser, format_help: str) -> None:
    group = parser.add_argument_group("files")
    group.add_argument("--format", choices=FORMATS, metavar="FORMAT", help=format_help)
    group.add_argument(
        "--fps",
        type=float,
        metavar="N",
        help="of curve files and clips (default: 30, or a take's own)",
    )
    group.add_argument("--clips", action="store_true", help="of a .blend: a clip for each line")
    group.add_argument(
        "--no-sound", dest="with_sound", action="store_false", help="of a .blend: write no .wav"
    )
    group.add_argument("--flame-model", type=Path, metavar="FILE", help="FLAME's .pkl or .npz")
    group.add_argument("--flame-vertices", action="store_true", help="also write the vertices")
    group = parser.add_argument_group("running")
    group.add_argument("--dry-run", action="store_true", help="list what is due, and make nothing")
    group.add_argument("--report", type=Path, metavar="FILE", help="lines ranked by confidence")
    group.add_argument("--shard", type=_shard, metavar="I/N", help="do only part I, from 1 to N")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def row_for(options: argparse.Namespace, audio: Path, out: Path, number: int | None = None) -> Row:
    def located(path: Path | None) -> Any:
        """Other machines have other current folders."""
        return path and (path.absolute() if options.scheduler else path)

    name, scene = format_of(out, options.format), audio if is_shot(audio) else options.scene
    needs_character = name in (*SCENE_FORMATS, *AVATAR_FORMATS, GAME_FORMAT)
    if options.clips and not is_shot(audio):
        raise LipwrightError(f"--clips is for the takes of a .blend, and {audio.name} is not one.")
    target = Target(
        name,
        options.fps,
        # Any format is made from the take that a .blend has of the sound, if it has one.
        located(scene) if scene and (needs_character or is_shot(scene)) else None,
        options.run_scripts,
        located(options.flame_model) if name == FLAME_FORMAT else None,
        options.flame_vertices,
        options.clips,
        options.with_sound,
    )
    named = {n: value for n in _ALL_OPTIONS if (value := getattr(options, n)) is not None}
    values: dict[str, Any] = vars(Settings()) | vars(Keying())
    values["transcript"] = "" if is_shot(audio) else None
    values |= named
    settings = settings_for(argparse.Namespace(**values), audio)
    keying = Keying(**{name: values[name] for name in KEYING_OPTIONS})
    placing = options.object, options.start_frame, options.clip
    return Row(located(audio), located(out), target, settings, keying, *placing, number, (*named,))


def run_rows(
    options: argparse.Namespace,
    rows: Sequence[Row],
    refused: Sequence[RowResult] = (),
    inputs: Sequence[Path] = (),
    remember: bool = True,
) -> int:
    """Returns the exit code. `inputs` are files that were read, beyond those that `rows` name."""
    read = [path for row in rows for path in (row.audio, row.target.scene, row.target.flame_model)]
    inputs = [*inputs, *filter(None, read), *_references(rows)]
    jobs, refused = plan(rows, inputs, refused)
    if options.report and identity(options.report) in map(
        identity, [*inputs, *(row.out for row in rows)]
    ):
        raise LipwrightError(f"{options.report} is an input or an output. Give another --report.")
    if options.report and not options.force:
        report.check_replaceable(options.report)
    part, parts = options.shard or (1, 1)
    jobs = jobs[part - 1 :: parts]
    due, settled = sort_out(jobs, options.force, remember)
    results = _reworded([*refused[part - 1 :: parts], *settled])
    _tell([result for result in results if result.error])
    bar = Bar(0 if options.dry_run else sum(len(job.rows) for job in due))
    for found in map(rehearse, due) if options.dry_run else make_all(due, options.scheduler):
        bar.clear()
        _tell(found := _reworded(found))
        bar.advance(len(found))
        results += found
    bar.clear()
    if not options.dry_run:
        ledger.sweep([job.out for job in jobs])
        if options.report:
            report.write_report(options.report, results)
    if remember:
        counts = ", ".join(f"{n} {name}" for name, n in report.counts(results).items() if n)
        where = f" See {options.report}." if options.report and not options.dry_run else ""
        say(f"{counts or 'nothing to do'}.{where}")
    return int(any(result.error for result in results))


def _references(rows: Sequence[Row]) -> list[Path]:
    """A capture that gives the style may lie where curve files are written."""
    styles = {row.settings.style for row in rows}
    return [path for style in styles for path in files_of(Settings(style=style))]


def _reworded(results: Sequence[RowResult]) -> list[RowResult]:
    return [
        replace(n, error=for_command_line(n.error), notices=[*map(for_command_line, n.notices)])
        for n in results
    ]


def _tell(results: Sequence[RowResult]) -> None:
    """Files go to standard output, one a line, and all else to the error stream."""
    for result in results:
        row = f"row {result.row}: " if result.row else ""
        if result.error:
            say(row + result.error)
        silence = ["No speech was heard."] * ("silence" in result.flags)
        for notice in result.notices or silence:
            say(f"{row}{result.audio}: {notice}")
    made = (path for each in results if not each.error for path in each.files or [each.out])
    for path in dict.fromkeys(made):
        encoding = sys.stdout.encoding or "utf-8"  # A log on Windows cannot hold every name.
        print(path.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text} is not I/N with I from 1 to N, such as 1/4")
    return int(match[1]), int(match[2])
