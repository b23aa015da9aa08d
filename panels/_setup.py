"""Set-up, as the sidebar and the preferences show it."""

from typing import TYPE_CHECKING, Any

import bpy

from ..errors import LipwrightError
from ..operators._running import Running
from ..operators.setup import Failure
from ._widgets import paragraph, progress

if TYPE_CHECKING:
    pass


def offer() -> tuple[str, str]:
    """What set-up would put right and what it would download, or nothing if all is ready."""
    from ..runtime import setup, worker

    installation = worker.WORKER.locate()
    environment = installation.environment
    if not (environment and installation.is_managed and (problem := environment.problem())):
        return "", ""
    try:
        size_mb = setup.download_mb(environment)
    except LipwrightError as error:
        return str(error), ""
    size = f"{size_mb / 1000:.1f} GB" if size_mb >= 1000 else f"{size_mb} MB"
    return (
        f"{problem}.",
        f"It downloads about {size}, for this machine's {setup.this_torch().device}.",
    )


def draw_offer(layout: Any, problem: str, download: str) -> None:
    box = layout.box()
    paragraph(box, f"{problem} {download}", "INFO")
    if Running.now:
        progress(box, Running.now)
    elif not bpy.app.online_access:
        paragraph(box, "Blender's online access is off.", "ERROR")
        system: Any = bpy.context.preferences.system if bpy.context.preferences else None
        box.prop(system, "use_online_access", toggle=True)
    elif download:
        row = box.row()
        row.scale_y = 1.5
        row.operator("lipwright.set_up", icon="IMPORT")
    if Failure.message:
        paragraph(box, Failure.message, "ERROR")


def draw_preferences(preferences: Any) -> None:
    from ..runtime import worker

    layout, (problem, download) = preferences.layout, offer()
    layout.use_property_split = True
    if problem:
        draw_offer(layout, problem, download)
    elif Running.now:
        progress(layout, Running.now)
    else:
        device = worker.WORKER.description or "not known until the model is loaded"
        row = layout.row()
        row.label(
            text=f"Device: {device}", icon="CHECKMARK" if worker.WORKER.description else "INFO"
        )
        row.operator("lipwright.set_up", text="Load the Model")
        if Failure.message:
            paragraph(layout, Failure.message, "ERROR")
    if worker.WORKER.locate().is_managed:
        layout.operator("lipwright.set_up", text="Repair", icon="FILE_REFRESH").repair = True
    layout.prop(preferences, "idle_minutes", text="Free Memory After (Minutes)")
    layout.label(text="For studios, and for working offline:")
    layout.prop(preferences, "python")
    layout.prop(preferences, "encoder_folder")
