"""The choices of Add a Mouth, declared once for the panel, the API and the command line."""

import re
from dataclasses import dataclass

from ..errors import LipwrightError

MARKS = "lipwright_marks"
"""A custom property of the object that has the face: its marks, and these choices."""
KINDS = {
    "auto": "Choose by the shape of the face",
    "lips": "Move the character's own lips. For modelled or scanned faces",
    "jaw": "Swing the lower jaw on a hinge. For snouts and beaks",
    "drawn": "Lay a cartoon mouth on the face. For painted, flat or mouthless faces",
}
LOOKS = {
    "simple": "A line that opens into a dark shape",
    "toon": "An outline, with teeth and a tongue",
    "anime": "A small mouth with a fine line and a pink inside",
}
COLOURS = {
    "line": {"simple": "2b1a17", "toon": "2b1412", "anime": "5a2a26"},
    "inside": {"simple": "2b1a17", "toon": "5c1620", "anime": "b5484f"},
    "teeth": dict.fromkeys(LOOKS, "fffaf0"),
    "tongue": {"simple": "e0707a", "toon": "e8707c", "anime": "f5a0a0"},
}
"""Each look's own colours, as sRGB hex."""


@dataclass(frozen=True)
class MouthOptions:
    kind: str = "auto"
    look: str = "toon"
    """The look and the colours apply to a drawn mouth. An empty colour is the look's own."""
    line_colour: str = ""
    inside_colour: str = ""
    teeth_colour: str = ""
    tongue_colour: str = ""
    blinks: bool = True
    """Whether the eyes get blinks and the brows shapes, where they have none."""

    def __post_init__(self) -> None:
        for name, choices in (("kind", KINDS), ("look", LOOKS)):
            if (given := getattr(self, name)) not in choices:
                raise LipwrightError(f'"{given}" is no {name} of mouth. Use {", ".join(choices)}.')
        for part in COLOURS:
            if not re.fullmatch("[0-9a-f]{6}", self.colour(part)):
                raise LipwrightError(
                    f'"{self.colour(part)}" is not a colour for the {part}. '
                    "Give six hex digits, such as e8707c."
                )

    def colour(self, part: str) -> str:
        given: str = getattr(self, f"{part}_colour")
        return given.removeprefix("#").lower() or COLOURS[part][self.look]
