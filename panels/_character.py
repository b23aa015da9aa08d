"""What was found on the character, what it cannot do, and what keeps it still."""

from typing import TYPE_CHECKING, Any

from ._widgets import paragraph

if TYPE_CHECKING:
    from ..scene.characters.survey import Survey


def draw_survey(layout: Any, survey: "Survey") -> None:
    if survey.problem:
        paragraph(layout, survey.problem, "ERROR")
    elif survey.description:
        paragraph(layout, survey.description, "CHECKMARK")
    if survey.guess:
        paragraph(layout, f"Guessed from the mesh: it {survey.guess}.", "QUESTION")
    if survey.lacks:
        *others, last = ("look around" if each == "look" else each for each in survey.lacks)
        paragraph(
            layout, f"It cannot {' or '.join(filter(None, [', '.join(others), last]))}.", "INFO"
        )
    for cause, button, stops_speech in survey.obstacles:
        box, part = (
            layout.box(),
            "The mouth cannot move" if stops_speech else "Part of it stays still",
        )
        paragraph(box, f"{part}, because {cause}.", "ERROR" if stops_speech else "INFO")
        box.operator("lipwright.mend", text=button, icon="TOOL_SETTINGS").cause = cause
