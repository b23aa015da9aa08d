"""A mapping says which of a character's controls follow which shapes of speech, and how far."""

import json
import math
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import LipwrightError, refuse_newer
from ..motion.cues import CUE_SETS
from .sources import FEELINGS, SOURCES

VERSION = 1


class Control(NamedTuple):
    """One number on a character, named so that it can be found again after an undo or a reload."""

    object: str
    path: str
    """The data path from the object.

    A bone's `.rotation` is a rotation vector, whatever its rotation mode.
    """
    item: int = 0


class Link(NamedTuple):
    source: str
    control: Control
    gain: float = 1.0
    offset: float = 0.0
    """The control's value at rest. Of several links to one control, the first one's counts."""


@dataclass(frozen=True)
class Mapping:
    links: tuple[Link, ...]
    cue_set: str = ""
    """For a drawn mouth, a key of CUE_SETS. The sources are then its cues, one at a time."""

    def __post_init__(self) -> None:
        known = sources_of(self.cue_set)
        for link in self.links:
            if link.source not in known:
                raise LipwrightError(
                    f'The mapping has a row for "{link.source}", which is not a mouth shape. '
                    "Choose a shape for that row, or remove it."
                )

    @property
    def is_only_emotions(self) -> bool:
        """Whether it leaves speech to what is recognised, as an empty one does."""
        return all(link.source in FEELINGS for link in self.links)

    def to_json(self) -> str:
        links = [link._asdict() | {"control": link.control._asdict()} for link in self.links]
        document = {"version": VERSION, "cue_set": self.cue_set, "links": links}
        return json.dumps(document, indent=1, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Mapping":
        try:
            document = json.loads(text)
            check_version(document["version"])
            return cls(tuple(map(_link, document["links"])), document["cue_set"])
        except (ValueError, KeyError, TypeError) as error:
            raise LipwrightError(
                "This is not a Lipwright mapping preset. Choose a file made by Save Preset."
            ) from error


def _link(row: dict[str, dict[str, str]]) -> Link:
    control = row["control"]
    gain, offset = (float(str(row[name])) for name in ("gain", "offset"))
    if not math.isfinite(gain + offset):
        raise ValueError("not a number")
    found = Control(str(control["object"]), str(control["path"]), int(control["item"]))
    return Link(str(row["source"]), found, gain, offset)


def sources_of(cue_set: str) -> tuple[str, ...]:
    """What a mapping's links can follow. Cues are in the order in which drawings are numbered."""
    if not cue_set:
        return SOURCES
    if cue_set == "preston-blair":
        return tuple("AI O E U etc L WQ MBP FV rest".split())
    return CUE_SETS[cue_set]


def check_version(version: int) -> None:
    refuse_newer("This mapping", version, VERSION)
