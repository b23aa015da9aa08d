"""What can be chosen for a live stream."""

from dataclasses import dataclass

from ..errors import LipwrightError
from .settings import EMOTIONS, OPTIONS, Option, Settings, check

MICROPHONE_RATE = 48_000
PACE_OPTIONS = {
    "rate": Option("Rate", "The sound's samples a second", "engine", limits=(8000, 192_000)),
    "fps": Option("Frame Rate", "Frames a second", "mix", limits=(1, 240)),
}
LIVE_OPTIONS = {
    name: OPTIONS[name]
    for name in (
        *"device seed style_strength jaw lips upper_face head smoothing time_offset".split(),
        *("emotion", "emotion_intensity", *EMOTIONS, "blinks", "eye_movement", "head_motion"),
    )
}
"""The Settings that need nothing of the sound to come."""


@dataclass(frozen=True)
class Pace:
    rate: int
    fps: float = 30.0

    def __post_init__(self) -> None:
        check(self, PACE_OPTIONS)


def check_live(settings: Settings) -> None:
    if settings.emotion == "auto":
        raise LipwrightError(
            "The emotion auto needs the whole line, so a stream cannot use it. Choose one by name."
        )
    for name in OPTIONS:
        is_set = getattr(settings, name) != getattr(Settings, name)
        if is_set and name not in LIVE_OPTIONS and name != "engine":
            raise LipwrightError(f"A stream cannot use the option {name}. Leave it at its default.")


def for_live(settings: Settings) -> Settings:
    """The settings without the options that a stream cannot use."""
    kept = {name: getattr(settings, name) for name in LIVE_OPTIONS}
    kept["emotion"] = "neutral" if settings.emotion == "auto" else settings.emotion
    return Settings(**kept)
