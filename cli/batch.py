"""Make the scenes, movies, clips and curve files that a sheet lists.

The sheet has the columns audio and out, and may have scene, object, start_frame, text, clip and
any option below. An empty cell takes the option's value. Paths are relative to the sheet.
"""

import argparse
from pathlib import Path
from typing import Any

from ..batch.jobs import Row, RowResult
from ..batch.sheet import Sheet
from ..errors import LipwrightError
from ..options.exports import FORMATS
from ..options.keying import KEYING_OPTIONS, Keying
from ..options.paths import located
from ..options.settings import OPTIONS, Settings
from ..screenplay.files import file_named
from ._jobs import add_row_options, add_run_options, row_for, run_rows
from ._shared import say

_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("audio", "out", "scene", "flame_model"), Path),
    **dict.fromkeys(("object", "clip", "format"), str),
    "start_frame": int,
    "fps": float,
    **dict.fromkeys(("flame_vertices", "clips"), bool),
    **{name: type(getattr(Settings, name)) for name in OPTIONS},
    **{name: type(getattr(Keying, name)) for name in KEYING_OPTIONS},
}
"""A sheet may come from anyone, so `run_scripts` is not among them."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sheet", type=Path, metavar="JOBS.csv", help="or a .xlsx")
    add_run_options(parser, "for .json files: a2f-json (the default), game-json or rhubarb-json")
    add_row_options(parser)


def run(options: argparse.Namespace) -> int:
    sheet = Sheet(options.sheet, _COLUMNS)
    if sheet.ignored:
        say(f"These columns are not used: {', '.join(sheet.ignored)}.")
    rows, refused, inputs = [], [], [options.sheet]
    for number, cells in sheet.rows:
        texts = sheet.texts(cells)
        inputs += [sheet.path(texts[n]) for n in ("audio", "scene", "flame_model") if n in texts]
        try:
            rows.append(_row(options, sheet, sheet.values(cells), number))
        except LipwrightError as error:
            audio, out = (str(sheet.path(texts[n])) if n in texts else "" for n in ("audio", "out"))
            refused.append(RowResult(number, audio, out, "failed", str(error)))
    shard = ".{}-of-{}".format(*options.shard) if options.shard else ""
    options.report = options.report or options.sheet.with_suffix(f".report{shard}.json")
    return run_rows(options, rows, refused, inputs)


def _row(options: argparse.Namespace, sheet: Sheet, values: dict[str, Any], number: int) -> Row:
    choices = {name for name, option in (OPTIONS | KEYING_OPTIONS).items() if option.choices}
    for name in values.keys() & {"format", *choices}:
        values[name] = values[name].lower()
    for name in values.keys() & {"style", "model"}:
        values[name] = getattr(located(Settings(**{name: values[name]}), sheet.folder), name)
    out, wanted = values["out"], values.get("format")
    if wanted and (wanted not in FORMATS or FORMATS[wanted].suffix != out.suffix.lower()):
        raise LipwrightError(f'There is no format "{wanted}" for {out.name}. Correct one of them.')
    if file := file_named(values.get("transcript", ""), sheet.folder):
        values["transcript"] = str(file)
    return row_for(argparse.Namespace(**vars(options) | values), values["audio"], out, number)
