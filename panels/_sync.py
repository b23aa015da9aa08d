"""Check Sync, and what it found."""

from typing import TYPE_CHECKING, Any

from ..errors import LipwrightError
from ._status import Status
from ._widgets import paragraph

if TYPE_CHECKING:
    from ..scene.takes import sync_report

_MOST_STRETCHES_SHOWN = 8


def draw_sync(layout: Any, scene: Any, now: Status) -> None:
    from ..scene.takes import sync_report

    row = layout.row(align=True)
    row.enabled = not now.installation_problem
    row.operator("lipwright.check_sync", icon="TIME")
    try:
        report = sync_report.read_report(scene)
    except LipwrightError as error:
        paragraph(layout, str(error), "ERROR")
        return
    if report:
        row.operator("lipwright.clear_sync", text="", icon="X")
        _draw_report(layout, report, is_shown=report.character in (now.character or ()))


def _draw_report(layout: Any, report: "sync_report.SyncReport", is_shown: bool) -> None:
    from ..scene.takes import sync_report

    late = report.frames_late
    icon = "QUESTION" if late is None else "ERROR" if late else "CHECKMARK"
    paragraph(layout, ("" if is_shown else f"{report.character}: ") + report.summary, icon)
    if late:
        way = "Earlier" if late > 0 else "Later"
        text = f"Shift {sync_report.frame_count(late).title()} {way}"
        icon = "BACK" if late > 0 else "FORWARD"
        layout.operator("lipwright.shift_mouth", text=text, icon=icon).object = report.character
    if late is not None:
        layout.progress(factor=report.score, text=f"Match {report.score:.2f}")
    column = layout.column(align=True)
    shown = zip(report.weak[:_MOST_STRETCHES_SHOWN], report.markers, strict=False)
    for (first, last, _), (_, name) in shown:
        text = name.removeprefix("Weak sync ")
        button = column.operator("lipwright.show_weak_sync", text=f"Weak: {text}", icon="MARKER")
        button.frame_start, button.frame_end = first, last
    if (more := len(report.weak) - _MOST_STRETCHES_SHOWN) > 0:
        column.label(text=f"and {more} more on the timeline")
