"""What a scene stores: a take for each character, with its options and its lines."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..options.given import Options
from ..options.keying import KEYING_OPTIONS, Keying
from ..options.languages import LANGUAGES
from ..options.settings import OPTIONS, Option, Settings
from .session import SESSION
from .stored_types import Take as Take

_ALL_OPTIONS = OPTIONS | KEYING_OPTIONS
_DEFAULTS = asdict(Settings()) | asdict(Keying())
_ACRONYMS = ("cpu", "cuda", "mps", "nla")


callbacks: dict[str, Callable[[Any], None]] = {}
"""Handed in by the layer above: "options" gets an edited take, and "character" its scene."""


def option_properties(flags: set[str], **mix_extras: Any) -> dict[str, Any]:
    """A Blender property for each option."""
    return {
        name: _property(option, _DEFAULTS[name], flags, mix_extras if option.stage == "mix" else {})
        for name, option in _ALL_OPTIONS.items()
    }


def _property(option: Option, default: Any, flags: set[str], extras: dict[str, Any]) -> Any:
    common = {"name": option.label, "description": option.help, "default": default, **extras}
    # An operator's arguments have flags of their own, and cannot be keyed.
    common["options"] = flags or ({"ANIMATABLE"} if option.keyframeable else set())
    if option.choices:
        # A file stores an item's number, so a new choice must go at the end.
        labels = [
            LANGUAGES.get(c) or (c.upper() if c in _ACRONYMS else c.replace("-", " ").title())
            for c in option.choices
        ]
        items = [(c, label, "") for c, label in zip(option.choices, labels, strict=True)]
        return EnumProperty(items=items, **common)
    if option.limits:
        common["min"], common["max"] = map(type(default), option.limits)
    kinds: dict[type, Any] = {
        bool: BoolProperty,
        int: IntProperty,
        float: FloatProperty,
        str: StringProperty,
    }
    return kinds[type(default)](**common)


def read_options(group: Any) -> Options:
    def read(options: dict[str, Option]) -> dict[str, Any]:
        values = {name: getattr(group, name) for name in options}
        # Single precision would put 0.1 a hair outside a limit of 0.1.
        return {n: round(v, 6) if isinstance(v, float) else v for n, v in values.items()}

    return Options(Settings(**read(OPTIONS)), Keying(**read(KEYING_OPTIONS)))


def write_options(group: Any, settings: Settings, keying: Keying) -> None:
    with SESSION.during("is_quiet"):
        for name, value in Options(settings, keying).by_name.items():
            if name in _ALL_OPTIONS and getattr(group, name) != value:
                setattr(group, name, value)


def write_gaze(take: Take, target: bpy.types.Object | None) -> None:
    with SESSION.during("is_quiet"):
        take.gaze = target


def _on_option(options: Any, _context: bpy.types.Context) -> None:
    for take in () if SESSION.is_quiet else options.id_data.lipwright.takes:
        if take.options == options and take.lines:
            callbacks["options"](take)


def _on_gaze(take: Any, context: bpy.types.Context) -> None:
    take.aimed_at = ""
    _on_option(take.options, context)


def _on_character(lipwright: Any, _context: bpy.types.Context) -> None:
    if lipwright.character and not SESSION.is_quiet:
        with SESSION.during("is_quiet"):
            callbacks["character"](lipwright.id_data)


def _in_scene(lipwright: Any, obj: bpy.types.Object) -> bool:
    return obj.type not in ("CAMERA", "LIGHT") and obj.name in lipwright.id_data.objects


class LipwrightOptions(bpy.types.PropertyGroup):
    __annotations__ = option_properties(set(), update=_on_option)


class LipwrightLine(bpy.types.PropertyGroup):
    """A stored line, named after its strip. `takes/fields.py` lists its other fields."""

    tag: StringProperty(description="The line's id, which its strip carries too")
    sound: StringProperty(description="The fingerprint of the sound that was heard")
    placement: StringProperty(description="Where the strip was")
    start_seconds: FloatProperty(description="Where in the sound the performance starts")
    script: StringProperty(description="The script that it was generated with")


class LipwrightOwner(bpy.types.PropertyGroup):
    """Data that a take has keyed, as a path from something that is safe to point at."""

    holder: PointerProperty(type=bpy.types.ID)
    path: StringProperty()
    place: StringProperty(description="Marks the action that has the keys")


class LipwrightTake(bpy.types.PropertyGroup):
    version: IntProperty()
    character: PointerProperty(type=bpy.types.Object)
    source: EnumProperty(
        name="Sound",
        description="Which sound the character speaks",
        items=[
            ("STRIPS", "Strips", "One strip by name, or else the selected strips"),
            ("CHANNEL", "Channel", "Every strip on one channel of the Sequencer, unless muted"),
        ],
        options=set(),
    )
    strip: StringProperty(
        name="Strip", description="The strip to speak. Leave empty to use the selected strips"
    )
    channel: IntProperty(
        name="Channel",
        description="The Sequencer channel that holds this character's lines",
        default=1,
        min=1,
        max=128,
        options=set(),
    )
    script_text: PointerProperty(
        type=bpy.types.Text,
        name="Script Text",
        description="A text block to use as the script. For several strips, give a line to each",
    )
    use_text_strips: BoolProperty(
        name="Text Strips",
        description="With no script, take the words from the text strips over the sound",
        options=set(),
    )
    script_seen: StringProperty(description="The script as it was last used, and for which lines")
    options: PointerProperty(type=LipwrightOptions)
    gaze: PointerProperty(
        type=bpy.types.Object,
        name="Look At",
        description="An object for the eyes to follow. Another character is looked in the eyes",
        poll=lambda take, obj: obj != take.character and obj.name in take.id_data.objects,
        update=_on_gaze,
    )
    aimed_at: StringProperty(
        description="Where the target was when the bytes `sight` were measured"
    )
    number: IntProperty(description="Tells the blinks of one character from another's")
    slot: IntProperty(default=-1, description="The place in the list that its sliders' keys name")
    manner: StringProperty(description="What 0.1.0 heard all its lines with, as JSON")
    surroundings: StringProperty(description="What else its keys were made from")
    basis: StringProperty(description="What must stay the same for only some keys to be rewritten")
    left_alone: StringProperty(description="The switches of layers that the animator has keyed")
    sound_scene: PointerProperty(type=bpy.types.Scene, description="If not the take's own")
    lines: CollectionProperty(type=LipwrightLine)
    shelf: CollectionProperty(
        type=LipwrightLine, description="Work on sounds that it does not speak now"
    )
    owners: CollectionProperty(type=LipwrightOwner)
    markers: StringProperty(default="[]", description="The word markers that it made, as JSON")
    notices: StringProperty(description="What the last writing had to tell, one to a line")


class LipwrightScene(bpy.types.PropertyGroup):
    character: PointerProperty(
        type=bpy.types.Object,
        name="Character",
        description="Who speaks. Each character keeps its own sound and options",
        poll=_in_scene,
        update=_on_character,
    )
    takes: CollectionProperty(type=LipwrightTake)
    draft: PointerProperty(type=LipwrightTake, description="Choices made before any character")


CLASSES = (LipwrightOptions, LipwrightLine, LipwrightOwner, LipwrightTake, LipwrightScene)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _on_load(*_: object) -> None:
    SESSION.reset()


def register() -> None:
    bpy.app.handlers.load_pre.append(_on_load)
    bpy.types.Scene.lipwright = PointerProperty(type=LipwrightScene)  # type: ignore[attr-defined]


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(_on_load)
    SESSION.reset()
    del bpy.types.Scene.lipwright  # type: ignore[attr-defined]
