"""The part of MakeHuman's CC0 figure from which the demo head is built."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .parts import Array, Indices

TABLE = Path(__file__).with_name("makehuman.npz")
"""`scripts/convert_demo_head.py` makes it."""
UPPER_LIP, LOWER_LIP = 520, 523
"""MakeHuman's vertices at which the middles of the lips meet."""
BASE_MM = -165.0
"""The height at which the bust is cut off."""


@dataclass(frozen=True, eq=False)
class Human:
    """A MakeHuman figure, in the space and layout of a Part."""

    poses: Array
    groups: dict[str, Indices]
    """The quads of the body and of each helper, such as `helper-tongue`."""

    def vertices(self, group: str) -> Array:
        return self.poses[np.unique(self.groups[group])]

    def piece(self, quads: Indices) -> tuple[Array, Indices]:
        """The poses of just the vertices that `quads` use, and the quads renumbered to suit."""
        used, renumbered = np.unique(quads, return_inverse=True)
        return self.poses[used], renumbered.reshape(-1, 4)


def read_human() -> Human:
    with np.load(TABLE) as table:
        groups = {name: table[name].astype(np.intp) for name in table if name != "poses"}
        return Human(table["poses"], groups)
