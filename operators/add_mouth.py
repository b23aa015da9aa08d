"""Add a Mouth and Remove Mouth, and the buttons that show while the marks are being placed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, StringProperty

from ..errors import LipwrightError
from ..options.mouths import COLOURS, KINDS, LOOKS, MouthOptions
from ..runtime.task import finish
from ._running import TICK_SECONDS, Outcome, Reporting, Running, character_of, is_free, redraw

if TYPE_CHECKING:
    from ._marking import Marking

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NUMPAD_", "NDOF", "MOUSEMOVE", "MOUSEROTATE")
_PREVIEWS = ("all", "rest", "ah", "oo", "ee", "f", "m", "blink")


def _items(choices: dict[str, str]) -> list[tuple[str, str, str]]:
    return [(name, name.title(), about) for name, about in choices.items()]


def _changed(_choices: Any, _context: Any) -> None:
    AddMouth.request = "build"


def _restyled(choices: Any, _context: Any) -> None:
    choices.write(MouthOptions(choices.kind, choices.look, blinks=choices.blinks))


def _colour(part: str) -> Any:
    about = f"The colour of a drawn mouth's {part}"
    return FloatVectorProperty(
        name=part.title(), description=about, subtype="COLOR_GAMMA", min=0, max=1, update=_changed
    )


class MouthChoices(bpy.types.PropertyGroup):
    """The choices of Add a Mouth.

    They lie on the window manager, where a change makes no undo step.
    """

    kind: EnumProperty(name="Kind", items=_items(KINDS), update=_changed)
    look: EnumProperty(name="Look", items=_items(LOOKS), default="toon", update=_restyled)
    line: _colour("line")
    inside: _colour("inside")
    teeth: _colour("teeth")
    tongue: _colour("tongue")
    blinks: BoolProperty(
        name="Blinks and Brows",
        description="Also add blinks and brow shapes, where the character has none",
        default=True,
        update=_changed,
    )
    mirror: BoolProperty(
        name="Mirror", description="Move the other side's mark with the one you drag", default=True
    )
    preview: EnumProperty(
        name="Preview", description="The pose to show", items=_items(dict.fromkeys(_PREVIEWS, ""))
    )

    def read(self) -> MouthOptions:
        colours: dict[str, Any] = {
            f"{part}_colour": bytes(round(255 * each) for each in getattr(self, part)).hex()
            for part in COLOURS
        }
        return MouthOptions(self.kind, self.look, blinks=self.blinks, **colours)

    def write(self, options: MouthOptions) -> None:
        self.kind, self.blinks = options.kind, options.blinks
        if self.look != options.look:
            self.look = options.look
        for part in COLOURS:
            setattr(self, part, [each / 255 for each in bytes.fromhex(options.colour(part))])


class AddMouth(Reporting, bpy.types.Operator):
    """Give the character a mouth, blinks and brows as shape keys, or whichever of those it lacks"""

    bl_idname = "lipwright.add_mouth"
    bl_label = "Add a Mouth"

    object: StringProperty(name="Character", options={"SKIP_SAVE"})
    kind: EnumProperty(name="Kind", items=_items(KINDS), options={"SKIP_SAVE"})
    look: EnumProperty(name="Look", items=_items(LOOKS), default="toon", options={"SKIP_SAVE"})

    marking: ClassVar[Any] = None
    """The Marking in hand. Blender evaluates these annotations, so its type cannot be named."""
    request: ClassVar[str] = ""
    """What the panel has asked for since the last tick."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.mode not in ("OBJECT", "POSE"):
            cls.poll_message_set("Switch to Object Mode")
            return False
        return is_free(cls) and not cls.marking

    def act(self, context: Any) -> Iterable[str]:
        from ..workflows.add_mouth import adding

        options = MouthOptions(self.kind, self.look)
        return finish(adding(character_of(context, self.object), None, None, options)).notices

    def invoke(self, context: Any, event: Any) -> Outcome:
        from ..workflows.add_mouth import guessing

        views = (each for each in (context.area, *context.screen.areas) if each)
        self._area: Any = next((each for each in views if each.type == "VIEW_3D"), None)
        if self._area is None:
            return self.execute(context)
        try:
            self._obj = character_of(context, self.object)
        except LipwrightError as error:
            return self.refused(error)
        self._guessing = Running(guessing(self._obj), takes_esc=True)
        self._timer = context.window_manager.event_timer_add(TICK_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        try:
            if AddMouth.marking:
                return self._mark(context, event, AddMouth.marking)
            if event.type == "ESC" or Running.now is not self._guessing:
                return self._end(context, keeps=False)
            if event.type == "TIMER" and not self._guessing.advance():
                self._begin(context)
            return {"PASS_THROUGH"} if event.type.startswith(_NAVIGATION) else {"RUNNING_MODAL"}
        except LipwrightError as error:
            self.cancel(context)
            return self.refused(error)
        except BaseException:
            self.cancel(context)
            raise

    def cancel(self, context: Any) -> None:
        self._end(context, keeps=False)

    def _begin(self, context: Any) -> None:
        from ._marking import Marking

        marking = AddMouth.marking = Marking(self._obj, self._area, self._guessing.result)
        options = marking.before[1] if marking.before else MouthOptions(self.kind, self.look)
        context.window_manager.lipwright_mouth.write(options)
        AddMouth.request = "build"

    def _mark(self, context: Any, event: Any, marking: "Marking") -> Outcome:
        choices, is_press = context.window_manager.lipwright_mouth, event.value == "PRESS"
        if event.type == "TIMER":
            request, AddMouth.request = AddMouth.request, ""
            if request in ("keep", "cancel"):
                return self._end(context, request == "keep")
            if request in ("mouth", "eyes"):
                marking.ask_for(3 if request == "mouth" else 5)
            elif request:
                marking.build(choices.read())
            marking.play(choices.preview)
            if request:
                self._area.tag_redraw()
            return {"PASS_THROUGH"}
        if marking.held is not None:
            marking.drag(event, choices.mirror)
            if event.type == "LEFTMOUSE" and event.value == "RELEASE":
                marking.held, AddMouth.request = None, "build"
        elif is_press and event.type in ("ESC", "RET", "NUMPAD_ENTER"):
            return self._end(context, event.type != "ESC")
        elif event.type.startswith(_NAVIGATION) or _is_in_sidebar(context, event):
            return {"PASS_THROUGH"}
        elif event.type == "LEFTMOUSE" and is_press:
            if event.alt:  # A mouse with two buttons orbits so.
                return {"PASS_THROUGH"}
            if marking.press(event) and marking.held is None:
                AddMouth.request = "build"
        # Anything else could undo, delete or edit the character under the marks.
        self._area.tag_redraw()
        return {"RUNNING_MODAL"}

    def _end(self, context: Any, keeps: bool) -> Outcome:
        marking, AddMouth.marking = AddMouth.marking, None
        self._guessing.end()
        if self._timer:
            context.window_manager.event_timer_remove(self._timer)
            self._timer = None
        self._area.tag_redraw()
        redraw()
        if marking:
            marking.close(keeps)
        return self.finished(marking.notices) if marking and keeps else {"CANCELLED"}


class AskMarking(bpy.types.Operator):
    bl_idname = "lipwright.ask_marking"
    bl_label = "Add a Mouth"
    bl_options: Any = {"INTERNAL"}

    _ABOUT: ClassVar = {
        "keep": "Keep the mouth as it is now",
        "cancel": "Leave the character as it was",
        "mouth": "Click the corners of the mouth and the chin again",
        "eyes": "Click the middle of each eye",
    }
    request: EnumProperty(items=_items(_ABOUT))

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return cls._ABOUT[properties.request]

    def execute(self, _context: Any) -> Outcome:
        AddMouth.request = self.request
        return {"FINISHED"}


class RemoveMouth(Reporting, bpy.types.Operator):
    """Take away all that Add a Mouth made, and give the mesh back as it was"""

    bl_idname = "lipwright.remove_mouth"
    bl_label = "Remove Mouth"

    object: StringProperty(name="Character", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return AddMouth.poll(context)

    def act(self, context: Any) -> Iterable[str]:
        from ..workflows.add_mouth import remove

        return remove(character_of(context, self.object))


def _is_in_sidebar(context: Any, event: Any) -> bool:
    return event.type == "LEFTMOUSE" and any(
        0 <= event.mouse_x - each.x < each.width and 0 <= event.mouse_y - each.y < each.height
        for area in context.screen.areas
        for each in area.regions
        if each.type == "UI"
    )


CLASSES = (MouthChoices, AddMouth, AskMarking, RemoveMouth)


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.lipwright_mouth = bpy.props.PointerProperty(type=MouthChoices)


def unregister() -> None:
    manager: Any = bpy.types.WindowManager
    del manager.lipwright_mouth
