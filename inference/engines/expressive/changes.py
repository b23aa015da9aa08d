"""Styles that change within a line, where its script names one in parentheses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from ....motion.performance import Direction, Performance
from ....motion.splice import splice

_LEAD_SECONDS = 0.25
"""The blend begins this long before the first word, and ends as long after the last."""


def with_styles(
    perform: Callable[[str], Performance], style: str, directions: Sequence[Direction]
) -> Performance:
    """`perform` gives the whole line in the style of that name."""
    in_style = cache(perform)
    take = in_style(style)
    for each in directions:
        if each.style:
            start, end = each.start - _LEAD_SECONDS, each.end + _LEAD_SECONDS
            take = splice(take, in_style(each.style), start, end)
    # The style itself now does what the other engines make of its name.
    kept = (each._replace(values={}) if each.style else each for each in directions)
    return replace(take, directions=tuple(kept))
