"""The colours of a surface, and patches that borrow them to hide what is painted on it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..rigs.mouth import Points
from .parts import Part
from .parts import Surface as Finish
from .picture import Picture
from .surface import Mask, Spots

Paint = Callable[[Spots], Points]
"""The sRGB colour, from 0 to 1, at each spot."""

SKIN = Finish("Skin", "000000", 1.0)
"""Stands for whatever material the character has at a face's donor."""

_PLAINLY_DIFFERENT = 0.07


class Decal(NamedTuple):
    """A part that lies on the surface."""

    part: Part
    under: Spots
    """The spot under each vertex, whose bones it follows."""
    donors: Spots | None = None
    """For each face of SKIN, the spot whose material and colour it takes."""


def spots_at(picture: Picture, points: Points) -> Spots:
    pixels = picture.pixel(points)
    return Spots(picture.spots.triangles[pixels], picture.spots.shares[pixels])


def unlike(colours: Points, usual: Mask, least: float = _PLAINLY_DIFFERENT) -> Mask:
    """Which pixels differ from the most common colour among the `usual` ones."""
    if not usual.any():
        return usual
    return np.abs(colours - np.median(colours[usual], axis=0)).max(axis=-1) > least
