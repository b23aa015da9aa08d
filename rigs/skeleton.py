"""Recognising a face's bones by name, and posing them as the reference face moves.

Each naming family is a file in bone_names/. Its [bones] names the head, neck, jaw and eyes, and its
[follow] says which part of the face each further bone carries.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..motion.arkit import SHAPES
from .mapping import Control, Link
from .mouth import Points
from .names import Names, tables, with_side
from .reference import reference_face
from .sources import EYES, HEAD

_LANDMARKS = {
    # The left one's, then the right one's.
    "upper_lip": ([51, 62], [51, 62]),
    "lower_lip": ([57, 66], [57, 66]),
    "upper_lip_side": ([52, 53, 63], [50, 49, 61]),
    "lower_lip_side": ([56, 55, 65], [58, 59, 67]),
    "corner": ([54], [48]),
    "upper_lid": ([43, 44], [37, 38]),
    "lower_lid": ([46, 47], [40, 41]),
    "inner_brow": ([22], [21]),
    "outer_brow": ([25], [18]),
}
_TONGUE_MM = {"tongueOut": (0, 0, 25), "tongueUp": (0, 6, 2)}
_JAW_RADIANS = 0.32
_JAW_IN_VISEMES = {"aa": 0.5, "E": 0.35, "oh": 0.4, "ih": 0.2, "ou": 0.15, "kk": 0.2, "TH": 0.15}
_NECK_SHARE = 0.4
_STILL_MM = 0.3


class Bone(NamedTuple):
    """A bone at rest, along the face's left, up and forward."""

    control: Control
    """A control whose path is the pose bone's."""
    head: Points
    axes: Points
    """(3, 3) its own X, Y and Z, as rows."""
    location_axes: Points
    """The axes that it moves along: its own, or its parent's where Local Location is off."""

    def links(self, source: str, channel: str, vector: Iterable[float]) -> Iterator[Link]:
        """`source` moves or turns it by `vector`."""
        axes = self.location_axes if channel == "location" else self.axes
        own = axes @ np.fromiter(vector, float)
        path = f"{self.control.path}.{channel}"
        for item in np.flatnonzero(np.abs(own) > 1e-3 * np.abs(own).max()).tolist():
            yield Link(source, Control(self.control.object, path, item), float(own[item]))


@dataclass(frozen=True)
class Skeleton:
    family: str
    roles: dict[str, str]
    """The bone for each of head, neck, jaw, left_eye, right_eye and gaze that it has."""
    followers: dict[str, tuple[str, int]]
    """For each further bone, its part of the face and its side: 0 for left, 1 for right."""
    jaw_goes_with_shapes: bool
    corners_follow_jaw: bool
    jaw_degrees: dict[str, float] = field(default_factory=dict)
    """How far the jaw turns with each shape key that it was sculpted for."""

    def sources(self, alone: bool) -> set[str]:
        """Enough of its sources to tell what it can do.

        Its lids and lips move if it speaks `alone`.
        """
        parts = {part for part, _ in self.followers.values()} if alone else set()
        served = {"upper_lid": "eyeBlinkLeft", "corner": "mouthSmileLeft", "left_eye": EYES[0]}
        served |= {"head": HEAD[0], "neck": HEAD[0], "inner_brow": "browInnerUp"}
        return {source for part, source in served.items() if part in parts | self.roles.keys()}

    def turn_links(self, bones: dict[str, Bone]) -> Iterator[Link]:
        """The head's and the eyes'."""
        part = {role: bones[name] for role, name in self.roles.items()}
        carriers = [part[role] for role in ("neck", "head") if role in part]
        shares = (_NECK_SHARE, 1 - _NECK_SHARE) if len(carriers) == 2 else (1,)
        eyes = [part[role] for role in ("left_eye", "right_eye") if role in part]
        for source, axis in zip(HEAD, np.eye(3), strict=True):
            for bone, share in zip(carriers, shares, strict=False):
                yield from bone.links(source, "rotation", share * axis)
        for source, axis in zip(EYES, np.eye(3), strict=False):
            if "gaze" not in part:
                yield from (link for eye in eyes for link in eye.links(source, "rotation", axis))
            elif eyes:
                sight = part["gaze"].head - np.mean([eye.head for eye in eyes], axis=0)
                yield from part["gaze"].links(source, "location", np.cross(axis, sight))

    def jaw_links(self, bones: dict[str, Bone], shapes: Sequence[Link] = ()) -> Iterator[Link]:
        """The links for a jaw that turns by itself, or beside these shapes."""
        paths = [link.control.path for link in shapes if link.source == "jawOpen"]
        stated = (d for key, d in self.jaw_degrees.items() if any(key in each for each in paths))
        radians = np.radians(next(stated, 0)) or _JAW_RADIANS
        by_visemes = any(link.source == "aa" for link in shapes)
        for source, share in (_JAW_IN_VISEMES if by_visemes else {"jawOpen": 1.0}).items():
            yield from bones[self.roles["jaw"]].links(source, "rotation", (share * radians, 0, 0))

    def face_links(self, bones: dict[str, Bone]) -> Iterator[Link]:
        """The links for a face that has nothing but bones."""
        at = {place: bones[name] for name, place in self.followers.items()}
        if not {("corner", 0), ("corner", 1), ("lower_lip", 0)} <= at.keys():
            yield from self.jaw_links(bones)
            return
        face, jaw = reference_face(), bones[self.roles["jaw"]]
        width = at["corner", 0].head[0] - at["corner", 1].head[0]
        per_mm = width / (face.points[54, 0] - face.points[48, 0])
        for shape, moves_mm in zip(SHAPES, face.moves, strict=True):
            lip = moves_mm[66] * per_mm
            if shape == "jawOpen":
                lever = (at["lower_lip", 0].head - jaw.head)[2]
                yield from jaw.links(shape, "rotation", (-lip[1] / max(lever, width), 0, 0))
            elif shape.startswith("jaw"):
                yield from jaw.links(shape, "location", lip)
            for (part, side), bone in at.items():
                carried = part != "corner" or self.corners_follow_jaw
                if part == "tongue" or (shape.startswith("jaw") and carried):
                    continue
                move_mm = moves_mm[_LANDMARKS[part][side]].mean(axis=0)
                if np.linalg.norm(move_mm) > _STILL_MM:
                    yield from bone.links(shape, "location", move_mm * per_mm)
        for source, move in _TONGUE_MM.items() if ("tongue", 0) in at else ():
            yield from at["tongue", 0].links(source, "location", np.multiply(move, per_mm))


@lru_cache(maxsize=64)
def recognise_bones(bones: tuple[str, ...]) -> Skeleton:
    """The first family whose jaw is among these. The generic one is last, and needs none."""
    names = Names(bones)
    ordered = sorted(tables("bone_names").values(), key=lambda table: table.get("rank", 1))
    found = [_skeleton(table, bones, names) for table in ordered]
    return next((each for each in found if "jaw" in each.roles), found[-1])


def _skeleton(table: dict[str, Any], bones: tuple[str, ...], names: Names) -> Skeleton:
    def find(wanted: str, side: str = "Left") -> str | None:
        if table.get("exact"):
            spellings = wanted.replace("*", side[0]).split("|")
            return next((name for name in spellings if name in bones), None)
        matches = [each.name for each in names.matching(with_side(wanted, side))]
        return min(matches, key=len, default=None)

    return Skeleton(
        table["family"],
        {role: name for role, wanted in table["bones"].items() if (name := find(wanted))},
        {
            name: (part, number)
            for wanted, part in table.get("follow", {}).items()
            for number, side in enumerate(("Left", "Right")[: 1 + ("*" in wanted)])
            if (name := find(wanted, side))
        },
        table.get("jaw_goes_with_shapes", False),
        table.get("corners_follow_jaw", False),
        table.get("jaw_degrees", {}),
    )
