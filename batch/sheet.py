"""The cells of a sheet of jobs, as the values that the command line would have been given."""

import difflib
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ..common.files import is_file
from ..errors import LipwrightError
from ..motion.formats.table import Table, first_table, read_table

_NEEDED = ("audio", "out")
_MOST_ROWS = 1_000_000
_ALIASES = {"text": "transcript", "script": "transcript"}
_FAULTS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([ ,.'\u2019\xa0\u202f]\d{3})+")


class Sheet:
    def __init__(self, path: Path, kinds: Mapping[str, type]) -> None:
        """`kinds` has the type of each column that means something."""
        if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
            raise LipwrightError(f"{path} cannot be read. Save it as .xlsx, or as CSV UTF-8.")
        is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
        table = _read_workbook(path) if is_workbook else read_table(path, _NEEDED)
        self.folder, self.rows, self._kinds = path.absolute().parent, table.rows, kinds
        self._columns = [_ALIASES.get(name, name) for name in table.columns]
        self.ignored = [name for name in self._columns if name and name not in kinds]
        for name in self.ignored:
            if meant := difflib.get_close_matches(name, [*kinds, *_ALIASES], 1, 0.84):
                raise LipwrightError(f'{path} has a column "{name}". Rename it: {meant[0]}?')
        if twice := [name for name in kinds if self._columns.count(name) > 1]:
            raise LipwrightError(f"{path} has two columns for {twice[0]}. Remove one.")
        if not 0 < len(self.rows) <= _MOST_ROWS:
            raise LipwrightError(
                f"{path} has {len(self.rows):,} rows. Give it 1 to {_MOST_ROWS:,}."
            )

    def texts(self, cells: list[str]) -> dict[str, str]:
        pairs = zip(self._columns, cells, strict=False)
        return {name: cell for name, cell in pairs if cell and name in self._kinds}

    def values(self, cells: list[str]) -> dict[str, Any]:
        """The values of the cells that are not empty, by column."""
        if any(cells[len(self._columns) :]):
            raise LipwrightError(
                "It has more cells than the header. Put quotation marks round a cell with a comma."
            )
        texts = self.texts(cells)
        if missing := [name for name in _NEEDED if name not in texts]:
            raise LipwrightError(f"Its {missing[0]} is empty. Fill it in, or delete the row.")
        return {name: self._value(name, text) for name, text in texts.items()}

    def path(self, text: str) -> Path:
        """Windows writes backslashes, and its Copy as Path adds quotation marks."""
        return self.folder / text.strip('"').replace("\\", "/")

    def _value(self, name: str, text: str) -> object:
        kind = self._kinds[name]
        if text in _FAULTS:
            raise LipwrightError(f"Its {name} is {text}. Correct that cell's formula.")
        if kind is Path:
            return self.path(text)
        if kind is str:
            return text
        if kind is bool and text.lower() in _TRUTHS:
            return _TRUTHS[text.lower()]
        number = text.replace("\u2212", "-")
        if kind is int and _THOUSANDS.fullmatch(number) and not number.endswith((".000", ",000")):
            return int(re.sub(r"[^\d-]", "", number))
        is_plain = _NUMBER.fullmatch(number) and not (kind is int and _THOUSANDS.fullmatch(number))
        if kind is not bool and is_plain:
            value = float(number.replace(",", "."))
            if kind is float or value.is_integer():
                return kind(value)
        wanted = {bool: "yes or no", int: "a whole number in plain digits", float: "a number"}[kind]
        raise LipwrightError(f'Its {name} is "{text}". Give {wanted}.')


def _read_workbook(path: Path) -> Table:
    """A formula counts as the value that was saved with it."""
    import openpyxl

    def rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
        sheet.reset_dimensions()  # Some programs state the wrong ones.
        for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
            yield number, [_text(cell) for cell in cells]

    if not is_file(path):
        raise LipwrightError(f"There is no file at {path}. Check the path.")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            shown = (each for each in book.worksheets if each.sheet_state == "visible")
            sheets = sorted(shown, key=lambda each: each != book.active)
            return first_table(path, map(rows, sheets), _NEEDED)
    except LipwrightError:
        raise
    except Exception as error:  # A damaged workbook fails in its zip, its XML or its cells.
        raise LipwrightError(
            f"{path} cannot be read as a workbook ({error}). Save it again, with no password."
        ) from error


def _text(cell: object) -> str:
    """A number that is not whole must not look as if its point were a thousands separator."""
    if isinstance(cell, float):
        text = f"{cell:.15g}"
        return f"{text}0" if _THOUSANDS.fullmatch(text) else text
    return "" if cell is None else str(cell).strip()
