"""What the sidebar and the preferences say of the installation and of the device."""

from typing import Any

from ..operators._running import Running
from ..operators.setup import user_folder
from ._widgets import paragraph, progress


def installation_problem() -> str:
    """Why nothing can be generated, or nothing."""
    from ..runtime.worker import WORKER

    return WORKER.locate().problem()


def draw_notes(layout: Any, problem: str) -> None:
    """Draw any problem with the installation or the device. Usually there is none."""
    from ..runtime.leftovers import leftovers
    from ..runtime.worker import WORKER

    for text in filter(None, (problem, WORKER.notice)):
        paragraph(layout.box(), text, "ERROR")
    if (folder := user_folder()) and leftovers(folder):
        box = layout.box()
        paragraph(
            box, "The gigabytes that Lipwright 0.1.0 downloaded are no longer needed.", "INFO"
        )
        box.operator("lipwright.delete_leftovers", icon="TRASH")


def draw_preferences(preferences: Any) -> None:
    from ..runtime.worker import WORKER

    layout, problem = preferences.layout, installation_problem()
    layout.use_property_split = True
    draw_notes(layout, problem)
    if Running.now:
        progress(layout, Running.now)
    elif not problem:
        row = layout.row()
        device = WORKER.description or "not known until the model has run"
        row.label(text=f"Device: {device}", icon="CHECKMARK" if WORKER.description else "INFO")
        row.operator("lipwright.self_test")
    layout.prop(preferences, "idle_minutes", text="Free Memory After (Minutes)")
    layout.prop(preferences, "python")
