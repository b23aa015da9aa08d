"""All of a take's options as one value, and changing only those that a user gave."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple, Self

from ..errors import LipwrightError
from . import keying, settings
from .keying import KEYING_OPTIONS
from .settings import OPTIONS

Given = dict[str, Any]
"""Some options, by name."""


class Options(NamedTuple):
    settings: settings.Settings
    keying: keying.Keying

    def changed(self, **given: Any) -> "Options":
        if unknown := given.keys() - OPTIONS.keys() - KEYING_OPTIONS.keys():
            known = ", ".join([*OPTIONS, *KEYING_OPTIONS])
            raise LipwrightError(f"There is no option {min(unknown)!r}. Choose from: {known}.")
        return Options(
            replace(self.settings, **{name: given[name] for name in given.keys() & OPTIONS}),
            replace(self.keying, **{name: given[name] for name in given.keys() & KEYING_OPTIONS}),
        )

    @property
    def by_name(self) -> Given:
        return vars(self.settings) | vars(self.keying)


class _Named:
    """A dataclass that remembers which fields its caller gave."""

    given: frozenset[str]

    def __new__(cls, *first: Any, **named: Any) -> Self:
        made, names = super().__new__(cls), list(cls.__dataclass_fields__)  # type: ignore[attr-defined]
        object.__setattr__(made, "given", frozenset([*names[: len(first)], *named]))
        return made


class Settings(_Named, settings.Settings):
    """Options of the performance. Those that are left out stay as the character has them."""


class Keying(_Named, keying.Keying):
    """Options of the keys. Those that are left out stay as the character has them."""


def given_in(*values: settings.Settings | keying.Keying | None) -> Given:
    """What a script named in these, or else all that they hold."""
    return {
        name: value
        for each in values
        if each
        for name, value in asdict(each).items()
        if not isinstance(each, _Named) or name in each.given
    }
