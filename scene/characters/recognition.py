"""What moves a character's face, when the animator has made no mapping for it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...errors import LipwrightError
from ...rigs.families import Holder, recognise
from ...rigs.guess import missing
from ...rigs.mapping import Link, Mapping
from ...rigs.skeleton import Skeleton
from ...rigs.sources import CORNERS, MOUTH, OPENERS
from .bones import face_axes, skeleton_of
from .controls import find
from .drawings import cut_outs, named_layers
from .flame import Flame
from .guessing import Jaw, guessed_links
from .holders import holders, keyed_meshes, travels
from .vrm import expressions

_NAMES_SHOWN = 6
_WEAKEST_JAW = 0.4
"""A jawOpen that moves less than this share of what the viseme for ah does is only a corrective."""
_MADE_BY_BONES = ("mouthPucker", "mouthClose", "mouthSmileLeft")
_VRM_VOWELS = {"a": "aa", "i": "ih", "u": "ou", "e": "E", "o": "oh"}
_VRM_VOWELS |= {"aa": "aa", "ih": "ih", "ou": "ou", "ee": "E", "oh": "oh"}


class NoMouthError(LipwrightError):
    """Nothing on a character can speak."""


class Recognition(NamedTuple):
    description: str
    mapping: Mapping
    """Shapes or drawings. Bones come on top."""
    guess: str = ""
    """What was found from the mesh and not by name, in words."""
    is_guessed: bool = False
    """Whether the mouth itself was."""
    muted: tuple[Link, ...] = ()
    """What would be in the mapping, but for its shape key being muted."""
    flame: Flame | None = None


def recognised(parts: list[Any], posed: bool = False) -> Recognition:
    """Recognise a character. For a mouth that is to be `posed`, visemes come before
    other shapes.
    """
    if flame := Flame.find(parts):
        return Recognition(flame.description, Mapping(()), flame=flame)
    skeleton = skeleton_of(parts[0])
    description, links, muted = _named(parts, skeleton, posed)
    has_jaw = "jaw" in skeleton.roles
    if description and has_jaw and skeleton.followers and _only_opens(links):
        description, links = "", tuple(link for link in links if link.source not in OPENERS)
    if not description and (drawn := _drawn(parts)):
        return drawn
    jaw = _jaw(parts[0], skeleton) if has_jaw else None
    if not description and not (jaw and (skeleton.followers or _is_skinned(parts, jaw))):
        guess, found = _guessed_mouth(parts, links + muted)
        if found:
            taken = {each.source for each in found} | MOUTH - set(CORNERS)
            lent = (link for link in links if link.source not in taken)
            return Recognition("Shape keys", Mapping((*found, *lent)), guess, True, muted)
        if not has_jaw:
            raise _no_mouth(parts)
    has = {link.source for link in links + muted}
    if not description:  # Bones make the mouth, but a sculpted blink is better than theirs.
        has |= {"jawOpen", *(_MADE_BY_BONES if skeleton.followers else ())}
    guess, found = guessed_links(parts, links + muted, missing(has), jaw)
    mapping = Mapping((*links, *found))
    return Recognition(description or skeleton.family, mapping, guess, muted=muted)


def some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _named(
    parts: list[Any], skeleton: Skeleton, posed: bool
) -> tuple[str, tuple[Link, ...], tuple[Link, ...]]:
    """A description if they open the mouth, the links, and those that are muted."""
    # Where the bone does the opening, its shape may be empty.
    named = holders(parts, empty=skeleton.jaw_goes_with_shapes)
    description, links = recognise(named, posed)
    if not posed and not skeleton.jaw_goes_with_shapes:
        other = recognise(named, posed=True)
        if 0 < _travel(links, "jawOpen", parts) < _WEAKEST_JAW * _travel(other[1], "aa", parts):
            description, links = other
    links = _with_bound_vowels(links, parts, named)
    is_muting = any(k.mute for obj in keyed_meshes(parts) for k in obj.data.shape_keys.key_blocks)
    if not is_muting:
        return description, links, ()
    muted = tuple(link for link in links if is_muted(find(link.control, parts).struct))
    if not any(link.source in OPENERS for link in muted):
        return description, tuple(link for link in links if link not in muted), muted
    other = recognise(holders(parts, muted=False), posed)
    return (*other, ()) if other[0] else (description, links, ())


def is_muted(struct: Any) -> bool:
    return isinstance(struct, bpy.types.ShapeKey) and struct.mute


def _travel(links: tuple[Link, ...], source: str, parts: list[Any]) -> float:
    """How far a source's shape keys move the mesh, or 0 if that is unknown, as it is for a control
    that drives others.
    """
    structs = [find(link.control, parts).struct for link in links if link.source == source]
    keys: Any = (each for each in structs if isinstance(each, bpy.types.ShapeKey))
    return max((travels(key.id_data.user)[key.name] for key in keys), default=0)


def _with_bound_vowels(
    links: tuple[Link, ...], parts: list[Any], named: list[Holder]
) -> tuple[Link, ...]:
    """A VRM's maker has said which keys make its vowels, and how far, whatever they are called."""
    if not any(link.source == "aa" for link in links):
        return links
    names = {name for obj in keyed_meshes(parts) for name in expressions(obj)} & _VRM_VOWELS.keys()
    bound = [
        Link(_VRM_VOWELS[name], control, weight)
        for holder in named
        for name in sorted(names & holder.keys())
        for control, weight in holder[name].items()
    ]
    return (*bound, *(link for link in links if link.source not in {k.source for k in bound}))


def _drawn(parts: list[Any]) -> Recognition | None:
    for kind, mapping in (("Grease Pencil", named_layers(parts)), ("Cut-outs", cut_outs(parts))):
        if mapping:
            count = len({link.source for link in mapping.links})
            return Recognition(f"{kind}, {count} drawings", mapping)
    return None


def _guessed_mouth(parts: list[Any], lent: tuple[Link, ...]) -> tuple[str, tuple[Link, ...]]:
    # Beside an empty jawOpen, the rest of its set is known not to be the jaw.
    description, known = recognise(holders(parts, empty=True))
    known = known if description else tuple(link for link in lent if link.source not in MOUTH)
    smiles = tuple(link for link in lent if link.source in CORNERS)
    return guessed_links(parts, known + smiles, missing({link.source for link in lent}))


def _jaw(root: Any, skeleton: Skeleton) -> Jaw:
    bone, world = root.data.bones[skeleton.roles["jaw"]], np.array(root.matrix_world)
    names = [each.name for each in (bone, *bone.children_recursive)]
    return names, (world @ (*bone.head_local, 1))[:3], world[:3, :3] @ face_axes(root, skeleton)[0]


def _is_skinned(parts: list[Any], jaw: Jaw) -> bool:
    return any(name in obj.vertex_groups for obj in keyed_meshes(parts) for name in jaw[0])


def _only_opens(links: tuple[Link, ...]) -> bool:
    return len({link.source for link in links} & MOUTH - set(CORNERS)) == 1


def _no_mouth(parts: list[Any]) -> NoMouthError:
    remedy = "Click Add a Mouth, or pose its mouth and click Capture in the Mapping panel."
    named = holders(parts, empty=True)
    description, links = recognise(named)
    if description:
        opener = next(link for link in links if link.source in OPENERS)
        return NoMouthError(
            f'The shape key "{find(opener.control, parts).struct.name}" of "{parts[0].name}" is '
            f"empty, and nothing else opens its mouth. Sculpt it. Otherwise: {remedy}"
        )
    shapes = [name for holder in named for name in holder]
    found = {
        "shape keys and properties": shapes,
        "bones": [name for obj in parts if obj.pose for name in obj.pose.bones.keys()],  # noqa: SIM118
        "layers": [n.name for obj in parts if obj.type == "GREASEPENCIL" for n in obj.data.layers],
    }
    has = "; ".join(f"{kind}: {some(names)}" for kind, names in found.items() if names)
    if not has:
        return NoMouthError(f'"{parts[0].name}" has no mouth that can move. Click Add a Mouth.')
    if "target_0" in shapes:
        remedy = f"If it came from a VRM file, click Read VRM Names. Otherwise: {remedy}"
    return NoMouthError(
        f'"{parts[0].name}" has no mouth that Lipwright recognises. It has {has}. {remedy}'
    )
