"""A direction in plain words, such as "tired, barely moving her lips", as values for the face."""

from typing import NamedTuple


class Manner(NamedTuple):
    values: dict[str, float]
    is_understood: bool = False


def understand(direction: str) -> Manner:
    return Manner({})


def notices(direction: str) -> list[str]:
    return []
