"""What both the worker and its parent may have to tell the user."""

_LONGEST_CAUSE = 160


def card_failed(cause: object) -> str:
    first_line = str(cause).partition("\n")[0][:_LONGEST_CAUSE]
    return f"The graphics card failed ({first_line}), so the CPU took over. Update its driver."
