"""Every option, declared once. The panel, the API and the command line are made from this."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from .errors import LipwrightError


@dataclass(frozen=True)
class Option:
    label: str
    help: str
    stage: Literal["engine", "mix"]
    """An `engine` option needs a new Performance; a `mix` one only mixes the stored one again."""
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None


def _option(default: object, option: Option) -> Any:
    return field(default=default, metadata={"option": option})


@dataclass(frozen=True)
class Settings:
    engine: str = _option(
        "precise", Option("Engine", "The model that makes the motion", "engine", ("precise",))
    )
    device: str = _option(
        "auto",
        Option(
            "Device",
            "Where the model runs: auto takes CUDA, else Apple's GPU, else the CPU",
            "engine",
            ("auto", "cpu", "cuda", "mps"),
        ),
    )
    transcript: str = _option(
        "", Option("Script", "The English words that are spoken, to time them exactly", "engine")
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
        Option("Take", "The same number gives the same take again", "engine", limits=(0, 999_999)),
    )
    model: str = _option(
        "", Option("Actor", "A model fine-tuned on your own actor, by name or path", "engine")
    )
    style_strength: float = _option(
        1.0,
        Option(
            "Strength",
            "How lively the mouth is: 0 is restrained, 1 natural and 2 emphatic",
            "mix",
            limits=(0.0, 2.0),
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
