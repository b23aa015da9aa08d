"""Hair, parted at the side and combed back into a bun."""

import numpy as np

from ..motion.sampling import ramp
from ..mouths.parts import Array, Part, Surface, curve, linear, sheet, unit
from .skin import Bust

_HAIR = Surface("Hair", "523020", 0.6)
_SKULL = np.array([0, 75, -92])
_BUN = np.array([0, 92, -197])
_GUIDES = np.array(
    [
        # A column is a strand on the left, from the parting to the back. The first is the hairline.
        [(0, 128, -12), (0, 155, -42), (0, 166, -100), (0, 152, -145)],
        [(30, 116, -14), (30, 148, -44), (22, 162, -108), (0, 146, -152)],
        [(54, 94, -32), (55, 128, -58), (38, 150, -126), (0, 139, -159)],
        [(67, 68, -64), (68, 105, -85), (42, 133, -147), (0, 131, -165)],
        [(70, 72, -92), (68, 90, -112), (38, 116, -163), (0, 123, -170)],
        [(64, 48, -119), (58, 75, -145), (28, 101, -174), (0, 115, -174)],
        [(46, 14, -130), (32, 62, -170), (14, 90, -180), (0, 107, -178)],
        [(0, 0, -146), (0, 55, -178), (0, 84, -183), (0, 99, -181)],
    ]
).swapaxes(0, 1)
_PARTING_MM = np.outer([1, 1, 0.7, 0], [20, 10, 2, 0, 0, 0, 0, 0])
"""How far to the left of the middle the parting draws each point of the guides."""
_STRANDS = 130


def hair(bust: Bust) -> list[Part]:
    return [_side(bust, 1), _side(bust, -1), _bun()]


def _locks(count: int, seed: int) -> Array:
    """Relief from 0 to 1 across `count` strands: rounded locks of uneven width, finely grooved."""
    random = np.random.default_rng(seed)
    relief: Array = abs(np.sin(random.uniform(0.05, 0.7, count).cumsum())) ** 0.7
    return 0.7 * relief + 0.3 * random.uniform(0, 1, count)


def _side(bust: Bust, side: int) -> Part:
    guides = _GUIDES * (side, 1, 1) + _PARTING_MM[..., None] * (1, 0, 0)
    across, along = np.linspace(0, 1, _STRANDS) ** 1.4, np.linspace(0, 1, 36) ** 1.3
    directions = unit(curve(curve(guides, across).swapaxes(0, 1), along) - _SKULL)
    locks = _locks(_STRANDS, seed=2)
    body = ramp(across, -0.08, 0.2) * ramp(along, -0.05, 0.12)[:, None]
    volume = 11 - 5 * ramp(along, 0.25, 0.7)[:, None]
    thickness = body * (volume + 2 * locks) + 0.3
    thickness[:, 0] = -0.5
    points = bust.cast(_SKULL, directions) + directions * thickness[..., None]
    shade = (0.4 + 1.1 * locks) * (0.55 + 0.45 * body)
    return sheet(points[::-side], linear(_HAIR.colour) * shade[::-side, :, None], _HAIR)


def _bun() -> Part:
    sweep = np.linspace(0, np.pi, 16)[:, None]
    turn = np.linspace(0, 2 * np.pi, _STRANDS, endpoint=False) + 0.9 * sweep
    locks = _locks(_STRANDS, seed=1)
    radius = (34 + 3 * locks) * np.sin(sweep) ** 0.7
    depth = np.broadcast_to(-26 * np.cos(sweep), turn.shape)
    points = _BUN + np.stack([radius * np.cos(turn), radius * np.sin(turn), depth], axis=-1)
    return sheet(points, np.outer(0.4 + locks, linear(_HAIR.colour)), _HAIR, closed=True)
