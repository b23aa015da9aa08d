"""Changing, moving, strengthening and silencing phones, from buttons, scripts and the timeline."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty

from ..errors import LipwrightError
from ..options.settings import MOST_STRENGTH
from ._correcting import ARGUMENT, TIMELINES, Correcting, frame_argument, redraw_timelines
from ._phones import LABELS, Band, Choice, panel_take, readable_chart
from ._running import Outcome, Reporting, Running
from .generate import character_argument

if TYPE_CHECKING:
    from ..scene.takes import chart as charts

_EDGE_PIXELS, _DRAG_PIXELS = 5, 3
_SHORTEST_FRAMES = 0.5
_FAINTEST_EVENT = 0.05
_shortcuts: list[tuple[Any, Any]] = []


def _phone() -> Any:
    items = [(name, label, "") for name, label in LABELS.items()]
    return EnumProperty(name="Phone", items=items, options=ARGUMENT)


def _word() -> Any:
    return BoolProperty(description="The whole word, and not one phone", options=ARGUMENT)


class LIPWRIGHT_OT_correct(Correcting, bpy.types.Operator):
    """Change this phone. The mouth follows at once"""

    bl_idname = "lipwright.correct"
    bl_label = "Correct Phone"

    object: character_argument()
    frame: frame_argument()
    word: _word()
    phone: _phone()
    strength: FloatProperty(description="0 silences it, and 2 is the most", options=ARGUMENT)
    start: FloatProperty(description="The frame to move its start to", options=ARGUMENT)
    end: FloatProperty(description="The frame to move its end to", options=ARGUMENT)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if not properties.is_property_set("strength"):
            return str(cls.__doc__)
        return "Say it at this strength" if properties.strength else "Rest the mouth through it"

    def act(self, context: Any) -> Iterable[str]:
        from ..scene.takes import corrections

        given = {name: self.given(name) for name in ("phone", "strength", "start", "end")}
        return corrections.correct(*self.subject(context), **given, word=self.word)


class LIPWRIGHT_OT_add_phone(Correcting, bpy.types.Operator):
    """Add a short phone that was missed, at the current frame"""

    bl_idname = "lipwright.add_phone"
    bl_label = "Add Phone"

    object: character_argument()
    frame: frame_argument()
    phone: _phone()

    def act(self, context: Any) -> Iterable[str]:
        from ..scene.takes import corrections

        return corrections.add_phone(*self.subject(context), self.phone)


class LIPWRIGHT_OT_revert(Correcting, bpy.types.Operator):
    """Go back to what the model heard"""

    bl_idname = "lipwright.revert"
    bl_label = "Revert Correction"

    object: character_argument()
    frame: frame_argument()
    word: _word()
    everything: BoolProperty(description="All of this character's corrections", options=ARGUMENT)

    def act(self, context: Any) -> Iterable[str]:
        from ..scene.takes import corrections

        scene, character, frame = self.subject(context)
        return corrections.revert(
            scene, character, None if self.everything else frame, word=self.word
        )


class LIPWRIGHT_OT_go_to_phone(bpy.types.Operator):
    """Go to this phone"""

    bl_idname = "lipwright.go_to_phone"
    bl_label = "Go to Phone"
    bl_options: Any = {"INTERNAL"}

    frame: frame_argument()

    def execute(self, context: Any) -> Outcome:
        Choice.go_to(context.scene, self.frame)
        return {"FINISHED"}


class LIPWRIGHT_OT_pick_phone(bpy.types.Operator):
    """Choose the phone, event or word under the mouse, and with the right button, open its menu"""

    bl_idname = "lipwright.pick_phone"
    bl_label = "Pick Phone"
    bl_options: Any = {"INTERNAL"}

    def invoke(self, context: Any, event: Any) -> Outcome:
        band = None if Running.now else Band.of(context)
        x, y = event.mouse_region_x, event.mouse_region_y
        operators: Any = bpy.ops
        if band and band.lane_at(y) == "turns" and band.chart.turns.at(band.frame_at(x)):
            operators.lipwright.give_turn("INVOKE_DEFAULT", True, frame=band.frame_at(x))
            return {"FINISHED"}
        if not band or not (entry := band.entry_at(x, y)):
            return {"PASS_THROUGH"}
        # In a pause, what counts is the place, since that is where an event would be added.
        Choice.go_to(context.scene, band.frame_at(x) if entry.name == "SIL" else entry.middle)
        if event.type == "RIGHTMOUSE":
            kind = "event" if entry.is_event else "phone" if entry.correction else "word"
            bpy.ops.wm.call_menu(name=f"LIPWRIGHT_MT_{kind}")
        else:
            operators.lipwright.drag_phone("INVOKE_DEFAULT", True)
        return {"FINISHED"}


class LIPWRIGHT_OT_drag_phone(Reporting, bpy.types.Operator):
    """Drag a phone, an event or a word, or one of its edges"""

    bl_idname = "lipwright.drag_phone"
    bl_label = "Move Phone"
    bl_options: Any = {"UNDO", "INTERNAL", "BLOCKING"}

    def invoke(self, context: Any, event: Any) -> Outcome:
        from ..scene.takes import lines

        band, x = Band.of(context), event.mouse_region_x
        if not band or not (entry := band.entry_at(x, event.mouse_region_y)):
            return {"CANCELLED"}
        line = lines.read_lines(band.take)[entry.line]
        self._band, self._entry, self._x, self._has_moved = band, entry, x, False
        self._before, self._room = line.corrections, line.clock.frames[[0, -1]]
        frame, pixel = band.frame_at(x), band.frame_at(1) - band.frame_at(0)
        reach = min(_EDGE_PIXELS * pixel, (entry.end - entry.start) / 4)
        near = [name for name in ("start", "end") if abs(getattr(entry, name) - frame) < reach]
        self._edges = near or ["start", "end"]
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("MOVE_X")
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        from ..scene.takes import lines

        x = event.mouse_region_x
        try:
            if event.type == "MOUSEMOVE" and (self._has_moved or abs(x - self._x) > _DRAG_PIXELS):
                self._has_moved = True
                self._move(context.scene, self._band.frame_at(x) - self._band.frame_at(self._x))
            elif event.type in ("ESC", "RIGHTMOUSE"):
                self.cancel(context)
                return {"CANCELLED"}
            elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
                context.window.cursor_modal_restore()
                return {"FINISHED" if self._has_moved else "CANCELLED"}
        except LipwrightError as error:
            lines.store_corrections(self._band.take, self._entry.line, self._before)
            context.window.cursor_modal_restore()
            return self.refused(error)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        from ..scene.takes import corrections

        context.window.cursor_modal_restore()
        if self._has_moved:
            corrections.restore(self._band.take, self._entry.line, self._before)
            Choice.keep(context.scene, self._entry.middle)
            redraw_timelines()

    def _move(self, scene: Any, by: float) -> None:
        from ..scene.takes import lines

        entry, take, (first, last) = self._entry, self._band.take, self._room
        least = (
            first - entry.start
            if "start" in self._edges
            else entry.start + _SHORTEST_FRAMES - entry.end
        )
        most = (
            last - entry.end if "end" in self._edges else entry.end - _SHORTEST_FRAMES - entry.start
        )
        moved: Any = {
            name: getattr(entry, name) + min(max(by, least), most) for name in self._edges
        }
        # Each step starts from where the drag did, so that going back undoes any pushing.
        lines.store_corrections(take, entry.line, self._before)
        _correct(scene, take, entry, moved)
        Choice.keep(scene, entry._replace(**moved).middle)
        redraw_timelines()


def _correct(scene: Any, take: Any, entry: "charts.Entry", change: dict[str, Any]) -> None:
    from ..scene.takes import corrections, events

    if entry.is_event:
        events.correct_event(scene, take.character, entry.middle, **change)
    else:
        corrections.correct(
            scene, take.character, entry.middle, word=not entry.correction, **change
        )


def _chosen(scene: Any) -> "charts.Entry | None":
    chart = readable_chart(panel_take(scene))
    return chart.at(Choice.frame(scene)) if chart else None


def _field(name: str, about: str, **looks: Any) -> Any:
    """A number of the chosen phone or event, which corrects it as it is dragged."""

    def read(group: Any) -> float:
        return float(getattr(_chosen(group.id_data), name, 0))

    def write(group: Any, value: float) -> None:
        scene, take = group.id_data, panel_take(group.id_data)
        if not take or not (entry := _chosen(scene)):
            return
        if name == "start":
            value = min(value, entry.end - _SHORTEST_FRAMES)
        elif name == "end":
            value = max(value, entry.start + _SHORTEST_FRAMES)
        elif entry.is_event:  # At 0 it would be gone, and the drag would go on with a phone.
            value = max(value, _FAINTEST_EVENT)
        change: Any = {name: value}
        try:
            _correct(scene, take, entry, change)
        except LipwrightError as error:
            take.notices = str(error)
            return
        Choice.keep(scene, (entry if name == "strength" else entry._replace(**change)).middle)
        redraw_timelines()

    return FloatProperty(
        name=name.title(), description=about, get=read, set=write, options=set(), **looks
    )


class LipwrightPhones(bpy.types.PropertyGroup):
    shown: BoolProperty(
        name="Show on Timeline",
        description="Show the sound and phones in the Timeline, the Dope Sheet and the Sequencer",
        default=True,
        options=set(),
        update=lambda _group, _context: redraw_timelines(),
    )
    strength: _field(
        "strength", "How strongly it shows. 0 rests the mouth", min=0, max=MOST_STRENGTH
    )
    start: _field("start", "The frame on which it starts", step=25, precision=1)
    end: _field("end", "The frame on which it ends", step=25, precision=1)


CLASSES = (
    LipwrightPhones,
    LIPWRIGHT_OT_correct,
    LIPWRIGHT_OT_add_phone,
    LIPWRIGHT_OT_revert,
    LIPWRIGHT_OT_go_to_phone,
    LIPWRIGHT_OT_pick_phone,
    LIPWRIGHT_OT_drag_phone,
)


def register() -> None:
    bpy.types.Scene.lipwright_phones = PointerProperty(type=LipwrightPhones)  # type: ignore[attr-defined]
    manager: Any = bpy.context.window_manager
    for name, space in TIMELINES.items() if manager.keyconfigs.addon else ():
        keymap = manager.keyconfigs.addon.keymaps.new(name, space_type=space)
        for button in ("LEFTMOUSE", "RIGHTMOUSE"):
            item = keymap.keymap_items.new("lipwright.pick_phone", button, "PRESS")
            _shortcuts.append((keymap, item))


def unregister() -> None:
    while _shortcuts:
        keymap, item = _shortcuts.pop()
        keymap.keymap_items.remove(item)
    del bpy.types.Scene.lipwright_phones  # type: ignore[attr-defined]
