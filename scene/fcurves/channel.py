"""What a character asks to have keyed."""

from dataclasses import dataclass

import bpy

from ...motion.performance import Floats

Address = tuple[str, int]
"""An F-curve's data path and index."""
Name = tuple[int, str, int]
"""The same, after the number of its owner."""


@dataclass(frozen=True, eq=False)
class Channel:
    """One animated property, with a value for each frame of a take."""

    owner: bpy.types.ID
    data_path: str
    index: int
    values: Floats
    group: str
    """The F-curve group that the animator sees: Jaw, Lips, Tongue, Head and so on."""
    rest: float = 0.0
    """The value at which the property does nothing."""
    tolerance: float = 0.01
    """How far sparse keys may stray from `values` without the face visibly changing."""
    stepped: bool = False
    """Held from key to key, as a drawing's number is."""

    @property
    def address(self) -> Address:
        return self.data_path, self.index

    @property
    def name(self) -> Name:
        return self.owner.session_uid, self.data_path, self.index
