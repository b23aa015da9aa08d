"""The cells of a sheet of jobs, as the values that the command line would have been given."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import LipwrightError
from ..motion.formats.table import read_table

_MOST_ROWS = 1_000_000
_ALIASES = {"text": "transcript", "script": "transcript"}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([ ,.'\u2019\xa0\u202f]\d{3})+")


class Sheet:
    def __init__(self, path: Path, kinds: Mapping[str, type]) -> None:
        """`kinds` has the type of each column that means something."""
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise LipwrightError(f"{path} is a workbook. Save it as CSV UTF-8.")
        table = read_table(path, ("audio", "out"))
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
        """Of the cells that are not empty."""
        if any(cells[len(self._columns) :]):
            raise LipwrightError(
                "It has more cells than the header. Put quotation marks round a cell with a comma."
            )
        texts = self.texts(cells)
        if missing := [name for name in ("audio", "out") if name not in texts]:
            raise LipwrightError(f"Its {missing[0]} is empty. Fill it in, or delete the row.")
        return {name: self._value(name, text) for name, text in texts.items()}

    def path(self, text: str) -> Path:
        """Windows writes backslashes, and its Copy as Path adds quotation marks."""
        return self.folder / text.strip('"').replace("\\", "/")

    def _value(self, name: str, text: str) -> object:
        kind = self._kinds[name]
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
