"""The options for how a take is keyed, beside `settings.py`'s for the performance."""

from dataclasses import dataclass

from .settings import Option, check

_REGIONS = {
    "jaw": "jaw and the tongue",
    "lips": "lips, or a drawn mouth",
    "brows": "brows, the cheeks and the nose",
    "eyes": "eyes and the lids",
    "head": "head",
}
KEYING_OPTIONS = {
    "keys": Option(
        "Keys",
        "Sparse Bezier keys, a key on every frame, or each pose held for two frames",
        "mix",
        ("sparse", "every-frame", "on-twos"),
        section="keys",
    ),
    "key_tolerance": Option(
        "Tolerance",
        "How far sparse keys may stray: 1 is too little to see, and more gives fewer keys",
        "mix",
        limits=(0.1, 10.0),
        section="keys",
    ),
    "output": Option(
        "Output",
        "Key the character's action, or add an NLA strip on top of its other strips",
        "mix",
        ("action", "nla"),
        section="keys",
    ),
    "word_markers": Option(
        "Word Markers", "Put a timeline marker on each word of the script", "mix"
    ),
    "idle": Option(
        "Idle",
        "Where blinks, eyes and head carry on: through the conversation, all through the scene, "
        "or only while the character speaks",
        "mix",
        ("conversation", "whole-scene", "off"),
        section="life",
    ),
    "influence": Option(
        "Influence",
        "How much of the lip sync shows over your own animation",
        "mix",
        limits=(0, 1),
        keyframeable=True,
        section="acting",
    ),
    **{
        f"key_{region}": Option(
            region.title(),
            f"Move the {what}. When this is off, that is left to you",
            "mix",
            section="regions",
        )
        for region, what in _REGIONS.items()
    },
    "new_keys": Option(
        "New Keys",
        "Whether keys that you insert add to the lip sync (Acting) or replace it (Polish). "
        "Automatic adds those on the smile, brows, cheeks and head",
        "mix",
        ("automatic", "acting", "polish"),
        section="acting",
    ),
}


@dataclass(frozen=True)
class Keying:
    keys: str = "sparse"
    key_tolerance: float = 1.0
    output: str = "action"
    word_markers: bool = False
    idle: str = "conversation"
    influence: float = 1.0
    key_jaw: bool = True
    key_lips: bool = True
    key_brows: bool = True
    key_eyes: bool = True
    key_head: bool = True
    new_keys: str = "automatic"

    def __post_init__(self) -> None:
        check(self, KEYING_OPTIONS)
