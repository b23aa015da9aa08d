"""Every option, declared once. The panel, the API and the command line are made from this."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from ..errors import LipwrightError
from .languages import LANGUAGES


@dataclass(frozen=True)
class Option:
    label: str
    help: str
    stage: Literal["engine", "mix"]
    """An `engine` option needs a new Performance; a `mix` one only mixes the stored one again."""
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    keyframeable: bool = False
    section: str = ""
    """The part of the sidebar that draws it."""


EMOTIONS = ("joy", "anger", "sadness", "fear", "disgust", "surprise")
MOST_STRENGTH = 2.0
"""The greatest strength of a corrected phone."""


def _option(default: object, option: Option) -> Any:
    return field(default=default, metadata={"option": option})


def _slider(
    default: float, label: str, about: str, limits: tuple[float, float], section: str = "sliders"
) -> Any:
    return _option(default, Option(label, about, "mix", (), limits, True, section))


def _feeling(name: str) -> Any:
    return _slider(0.0, name.title(), f"How much {name} to add to the emotion", (0, 1), "emotion")


def _switch(label: str, about: str) -> Any:
    about += ". Auto leaves that to you where you have keyed it yourself"
    return _option("auto", Option(label, about, "mix", ("auto", "on", "off"), section="life"))


@dataclass(frozen=True)
class Settings:
    engine: str = _option(
        "expressive",
        Option(
            "Engine",
            "The model that makes the motion",
            "engine",
            ("precise", "expressive", "streaming"),
            section="model",
        ),
    )
    device: str = _option(
        "auto",
        Option(
            "Device",
            "Where the model runs. Auto takes the graphics card if it is right and faster",
            "engine",
            ("auto", "gpu", "cpu", "cuda", "mps"),
            section="model",
        ),
    )
    transcript: str = _option(
        "",
        Option(
            "Script",
            "The words that are spoken, for exact timing: plain text, a screenplay or subtitles",
            "engine",
        ),
    )
    style: str = _option(
        "",
        Option(
            "Style",
            "A preset, a saved style, a reference file, or a blend such as Crisp=2+Deadpan",
            "engine",
        ),
    )
    seed: int = _option(
        0,
        Option(
            "Take",
            "The same number gives the same take again",
            "engine",
            limits=(0, 999_999),
            section="model",
        ),
    )
    model: str = _option(
        "",
        Option(
            "Actor",
            "A model fine-tuned on your own actor, by name or path",
            "engine",
        ),
    )
    style_strength: float = _slider(
        1.0,
        "Strength",
        "How lively the performance is: 0 is restrained, 1 natural and 2 emphatic",
        (0, 2),
        "main",
    )
    jaw: float = _slider(1.0, "Jaw", "How far the jaw opens", (0, 2))
    lips: float = _slider(1.0, "Lips", "How far the lips round, spread and part", (0, 2))
    upper_face: float = _slider(1.0, "Upper Face", "How far the brows and cheeks move", (0, 2))
    head: float = _slider(1.0, "Head", "How far the head nods, turns and tilts", (0, 2))
    smoothing: float = _slider(
        0.0, "Smoothing", "Soften quick motion. The lips still shut on p, b and m", (0, 1)
    )
    time_offset: float = _slider(
        0.0,
        "Time Offset",
        "Seconds by which the face follows the sound. Below 0 it leads",
        (-0.5, 0.5),
    )
    emotion: str = _option(
        "neutral",
        Option(
            "Emotion",
            "What the face feels. Auto takes it from the voice",
            "mix",
            ("neutral", "auto", *EMOTIONS),
        ),
    )
    emotion_intensity: float = _slider(
        1.0, "Intensity", "How strongly all the emotions show", (0, 1), "emotion"
    )
    joy: float = _feeling("joy")
    anger: float = _feeling("anger")
    sadness: float = _feeling("sadness")
    fear: float = _feeling("fear")
    disgust: float = _feeling("disgust")
    surprise: float = _feeling("surprise")
    pose_to_pose: bool = _option(
        False,
        Option(
            "Pose to Pose",
            "Step from one clear mouth pose to the next, as cartoons do",
            "mix",
            section="poses",
        ),
    )
    pose_hold: int = _option(
        2,
        Option(
            "Hold",
            "The fewest frames that a pose stays, counted at 24 fps",
            "mix",
            limits=(1, 6),
            section="poses",
        ),
    )
    pose_snap: float = _option(
        0.6,
        Option(
            "Snap",
            "1 jumps from pose to pose, and less adds in-betweens",
            "mix",
            limits=(0, 1),
            section="poses",
        ),
    )
    pose_lead: int = _option(
        1,
        Option(
            "Lead",
            "Frames by which a pose comes before its sound, counted at 24 fps",
            "mix",
            limits=(0, 2),
            section="poses",
        ),
    )
    blinks: str = _switch("Blinks", "Blink in pauses and as the head turns")
    eye_movement: str = _switch("Eyes", "Move the eyes a little, and hold the gaze")
    head_motion: str = _switch("Head", "Move the head with the speech")
    audio_channel: int = _option(
        0,
        Option(
            "Audio Channel",
            "The channel of the sound file that holds the voice, from 1. With 0 it is found",
            "engine",
            limits=(0, 64),
        ),
    )
    language: str = _option(
        "auto",
        Option(
            "Language",
            "The language of the script. Auto tells it from the writing and the sound",
            "engine",
            ("auto", *LANGUAGES),
        ),
    )
    direction: str = _option(
        "",
        Option(
            "Direction",
            "How the line is played, in plain English, such as: tired, barely moving her lips",
            "mix",
        ),
    )

    def __post_init__(self) -> None:
        check(self, OPTIONS)


def check(values: object, options: dict[str, Option]) -> None:
    for name, option in options.items():
        value = getattr(values, name)
        if option.choices and value not in option.choices:
            choices = ", ".join(option.choices)
            raise LipwrightError(f"There is no {name} {value!r}. Choose from: {choices}.")
        if option.limits and not option.limits[0] <= value <= option.limits[1]:
            low, high = option.limits
            raise LipwrightError(f"{name} is {value}. Give a number from {low:g} to {high:g}.")


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}
SLIDERS = tuple(name for name, option in OPTIONS.items() if option.keyframeable)
