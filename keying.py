"""The options for how a take is keyed, beside `settings.py`'s for the performance."""

from dataclasses import dataclass

from .settings import Option, check

KEYING_OPTIONS = {
    "keys": Option(
        "Keys",
        "Sparse Bezier keys, a key on every frame, or each pose held for two frames",
        "mix",
        ("sparse", "every-frame", "on-twos"),
    ),
    "key_tolerance": Option(
        "Tolerance",
        "How far sparse keys may stray: 1 is too little to see, and more gives fewer keys",
        "mix",
        limits=(0.1, 10.0),
    ),
    "output": Option(
        "Output",
        "Key the character's action, or add an NLA strip on top of its other strips",
        "mix",
        ("action", "nla"),
    ),
    "word_markers": Option(
        "Word Markers", "Put a timeline marker on each word of the script", "mix"
    ),
}


@dataclass(frozen=True)
class Keying:
    keys: str = "sparse"
    key_tolerance: float = 1.0
    output: str = "action"
    word_markers: bool = False

    def __post_init__(self) -> None:
        check(self, KEYING_OPTIONS)
