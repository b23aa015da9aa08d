"""Tables as spreadsheets save them: any separator, a title above the header, and empty rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...common.files import read_text
from ...errors import LipwrightError

_MOST_BYTES = 2**30
_MOST_TITLE_ROWS = 50

Row = tuple[int, list[str]]
"""The number that a spreadsheet shows beside it, and its cells."""


class Table(NamedTuple):
    columns: list[str]
    """The columns' names in lower case, with an underscore between words."""
    rows: list[Row]


def read_table(path: Path, needed: tuple[str, ...]) -> Table:
    """The header is the first row that has the `needed` columns."""
    text = read_whole(path).replace("\0", "")
    for separator in ",;\t|":
        if _table_of(islice(_rows(path, text, separator, strict=False), _MOST_TITLE_ROWS), needed):
            return first_table(path, [_rows(path, text, separator, strict=True)], needed)
    return first_table(path, [], needed)


def first_table(path: Path, sheets: Iterable[Iterator[Row]], needed: tuple[str, ...]) -> Table:
    """The table of the first sheet that has a header."""
    if table := next(filter(None, (_table_of(rows, needed) for rows in sheets)), None):
        return table
    raise LipwrightError(f"{path} has no header row. Name its columns: {' and '.join(needed)}.")


def _table_of(rows: Iterator[Row], needed: tuple[str, ...]) -> Table | None:
    for _, cells in islice(rows, _MOST_TITLE_ROWS):
        columns = [re.sub(r"[\s_-]+", "_", cell.lower()).strip("_") for cell in cells]
        if set(needed) <= set(columns):
            return Table(columns, [row for row in rows if any(row[1])])
    return None


def read_whole(path: Path) -> str:
    if not path.is_file():
        raise LipwrightError(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > _MOST_BYTES:
        raise LipwrightError(f"{path} is larger than 1 GB. Split it.")
    return read_text(path)


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        if strict:
            raise LipwrightError(
                f"{path}, row {number + 1}, cannot be read ({error}). Check its quotation marks."
            ) from error
