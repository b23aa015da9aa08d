"""The poses that can be captured, each with its label and what it looks like."""

from ..options.settings import EMOTIONS

SHAPES = {
    "aa": ("Ah", 'The open mouth of "father". With this alone, the character can speak'),
    "ou": ("Oo", 'The small round mouth of "boot"'),
    "ih": ("Ee", 'The wide mouth of "see"'),
    "PP": ("M B P", "Lips pressed together"),
    "FF": ("F V", "The lower lip under the upper teeth"),
    "oh": ("Oh", 'The open round mouth of "go"'),
    "E": ("Eh", 'The half-open mouth of "bed"'),
    "SS": ("S Z", "Teeth together and lips apart"),
    "nn": ("L N", "The tongue raised behind the upper teeth"),
}
"""The shapes worth posing, the most useful first. The others are mixed from these."""
POSES = SHAPES | {
    name: (name.title(), f"The whole face in {name}, with the lips together or barely apart")
    for name in EMOTIONS
}
