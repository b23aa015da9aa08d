"""What `export`, `apply` and `batch` share: their options as rows, and running those rows."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ..batch import ledger, report
from ..batch.jobs import (
    GAME_FORMAT,
    SCENE_FORMATS,
    SUFFIXES,
    Row,
    RowResult,
    Target,
    format_of,
    identity,
    plan,
)
from ..batch.running import make_all, rehearse, sort_out
from ..errors import LipwrightError
from ..options.keying import KEYING_OPTIONS, Keying
from ..options.paths import files_of
from ..options.settings import Settings
from ..rigs.flame import export as flame
from ._progress import Bar
from ._shared import add_options, add_settings, say, settings_for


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
    parser.set_defaults(clip="", format=None, fps=30.0, flame_model=None, flame_vertices=False)
    parser.set_defaults(dry_run=False, force=False, shard=None, scheduler=None, report=None)


def add_run_options(parser: argparse.ArgumentParser, format_help: str) -> None:
    group = parser.add_argument_group("files")
    group.add_argument("--format", choices=SUFFIXES, metavar="FORMAT", help=format_help)
    group.add_argument(
        "--fps", type=float, metavar="N", help="of curve files and clips (default: 30)"
    )
    group.add_argument("--flame-model", type=Path, metavar="FILE", help="FLAME's .pkl or .npz")
    group.add_argument("--flame-vertices", action="store_true", help="also write the vertices")
    group = parser.add_argument_group("running")
    group.add_argument("--dry-run", action="store_true", help="list what is due, and make nothing")
    group.add_argument("--force", action="store_true", help="make even what is up to date")
    group.add_argument("--report", type=Path, metavar="FILE", help="lines ranked by confidence")
    group.add_argument("--shard", type=_shard, metavar="I/N", help="do only part I, from 1 to N")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def row_for(options: argparse.Namespace, audio: Path, out: Path, number: int | None = None) -> Row:
    def located(path: Path) -> Path:
        """Other machines have other current folders."""
        return path.absolute() if options.scheduler else path

    name = format_of(out, options.format)
    target = Target(
        name,
        options.fps,
        located(options.scene) if options.scene and name in (*SCENE_FORMATS, GAME_FORMAT) else None,
        options.run_scripts,
        located(options.flame_model) if options.flame_model and name == flame.NAME else None,
        options.flame_vertices,
    )
    keying = Keying(**{name: getattr(options, name) for name in KEYING_OPTIONS})
    placing = options.object, options.start_frame, options.clip
    settings = settings_for(options, audio)
    return Row(located(audio), located(out), target, settings, keying, *placing, number)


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
    jobs, clashes = plan(rows, inputs)
    if options.report and identity(options.report) in map(
        identity, [*inputs, *(row.out for row in rows)]
    ):
        raise LipwrightError(f"{options.report} is an input or an output. Give another --report.")
    part, parts = options.shard or (1, 1)
    jobs = jobs[part - 1 :: parts]
    due, settled = sort_out(jobs, options.force) if remember else (jobs, [])
    results = [*[*refused, *clashes][part - 1 :: parts], *settled]
    _tell([result for result in results if result.error])
    bar = Bar(0 if options.dry_run else sum(len(job.rows) for job in due))
    for found in map(rehearse, due) if options.dry_run else make_all(due, options.scheduler):
        bar.clear()
        _tell(found)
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


def _tell(results: Sequence[RowResult]) -> None:
    """Files go to standard output, one a line, and all else to the error stream."""
    for result in results:
        row = f"row {result.row}: " if result.row else ""
        if result.error:
            say(row + result.error)
        silence = ["No speech was heard."] * ("silence" in result.flags)
        for notice in result.notices or silence:
            say(f"{row}{result.audio}: {notice}")
    if made := [result.out for result in results if not result.error]:
        encoding = sys.stdout.encoding or "utf-8"  # A log on Windows cannot hold every name.
        print(made[0].encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text} is not I/N with I from 1 to N, such as 1/4")
    return int(match[1]), int(match[2])
