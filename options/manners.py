"""The sliders that a direction in words may move, and where each stands when it does not."""

from .settings import EMOTIONS

AMOUNTS = (*EMOTIONS, "smoothing")
"""These are added to their sliders."""
FACTORS = ("jaw", "lips", "upper_face", "head")
"""These multiply theirs."""
NEUTRAL = dict.fromkeys(AMOUNTS, 0.0) | dict.fromkeys(FACTORS, 1.0)
LIMITS = (
    dict.fromkeys(AMOUNTS, (0.0, 1.0))
    | dict.fromkeys(FACTORS, (0.0, 2.0))
    | dict.fromkeys(("jaw", "lips"), (0.4, 2.0))
)
