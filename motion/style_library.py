"""Styles by name: the user's saved ones, and the text of the option `style`."""

import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ..common.files import is_file, library, replacing
from ..errors import LipwrightError
from .styles import MOST_PARTS, PRESETS, Style, blend

SUFFIX = ".lipstyle"


def saved() -> dict[str, Path]:
    return {path.stem: path for path in sorted(library("styles").glob(f"*{SUFFIX}"))}


def path_for(name: str) -> Path:
    """Where a style of this name is saved."""
    if not re.fullmatch(r"\w([\w .,'()-]{0,58}[\w)])?", name):
        raise LipwrightError(
            f'"{name}" cannot name a style. Use up to 60 letters, digits, spaces and hyphens.'
        )
    if _named(name, PRESETS):
        raise LipwrightError(f'"{name}" is a preset. Choose another name.')
    return library("styles") / f"{_named(name, saved()) or name}{SUFFIX}"


def save(style: Style, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_bytes(style.to_bytes())


def keep(style: Style, name: str) -> str:
    """Save it under `name`, tidied, and numbered if another style has that. Returns the name."""
    name = " ".join(re.sub(r"[^\w-]", " ", name).split())[:50].strip(" -") or "Style"
    taken = [*PRESETS, *saved()]
    numbered = (f"{name} {number}" for number in itertools.count(2))
    name = next(each for each in itertools.chain([name], numbered) if not _named(each, taken))
    save(style, path_for(name))
    return name


def terms(text: str) -> list[tuple[float, str]]:
    """`Crisp=2+Deadpan` as amounts and names. A file's own path may hold + and =."""
    if is_file(text):
        return [(1.0, text)]
    pieces, found = text.split("+", 4 * MOST_PARTS), []
    while pieces:
        joined = [_term("+".join(pieces[:count])) for count in range(1, len(pieces) + 1)]
        last = max((n for n, (_, name) in enumerate(joined) if is_file(name)), default=0)
        found.append(joined[last])
        del pieces[: last + 1]
    return found


def _term(text: str) -> tuple[float, str]:
    name, equals, amount = (each.strip() for each in text.rpartition("="))
    is_amount = equals and re.fullmatch(r"[0-9]{0,9}\.?[0-9]{1,9}", amount)
    return (float(amount), name) if is_amount else (1.0, text.strip())


def find(text: str, from_reference: Callable[[Path], Style]) -> Style:
    """The style that the option of that name asks for."""
    return blend([(amount, _one(name, from_reference)) for amount, name in terms(text)])


def is_named(name: str) -> bool:
    """Whether it is a preset or a saved style, which come before a file of that name."""
    return bool(_preset(name) or _named(name, saved()))


def file_of(name: str) -> Path | None:
    """Where one of the `terms` is read from, unless it is a preset."""
    if _preset(name):
        return None
    own = saved()
    return own.get(_named(name, own), Path(name))


def _preset(name: str) -> str:
    return _named(name or "Natural", PRESETS)


def _one(name: str, from_reference: Callable[[Path], Style]) -> Style:
    if not (path := file_of(name)):
        return Style(((1.0, _preset(name)),))
    if not is_file(path):
        raise LipwrightError(
            f'There is no style or reference file "{name}". '
            f"Choose from: {', '.join([*PRESETS, *saved()])}."
        )
    if path.suffix.lower() == SUFFIX:
        return Style.from_bytes(path.read_bytes(), path)
    return from_reference(path)


def _named(name: str, names: Iterable[str]) -> str:
    return next((each for each in names if each.casefold() == name.casefold()), "")
