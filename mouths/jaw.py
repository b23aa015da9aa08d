"""Jaw: a hinge with a soft cheek, for snouts and beaks."""

from dataclasses import dataclass

import numpy as np

from ..motion.performance import Floats
from ..motion.sampling import ramp
from ..rigs.mouth import Points
from .marks import CORNER_MM, pitching
from .parting import BONY, HOLD, SIDE, Parting

_OPEN_RADIANS = 0.65


@dataclass(frozen=True, eq=False)
class Jaw:
    parting: Parting
    chin: Points

    def shapes(self, points: Points, binding: Points) -> dict[str, Floats]:
        """How far each shape moves each point."""
        seam, sides, holds = self.parting.seam, binding[:, SIDE].clip(-1), binding[:, HOLD]
        level, rise = seam.fan.level(points), seam.rise(points)
        x, _, z = level.T
        tips = np.array([[0, np.median(y[13:20]), np.median(out[13:20])] for y, out in self._lips])
        length = max(tips[:, 2].max(), 10)
        gap = float(tips[0, 1] - tips[1, 1])
        # Jaws that gape lie together only if they turn about the corner that they make.
        hinge = np.array([0, 0, -np.interp(gap / length, (0.2, 0.6), (22, 4))])
        hinge[2] -= max(0, 45 - length)
        gape = -np.diff(np.arctan2(tips[:, 1], tips[:, 2] - hinge[2]))[0]

        opening = self.parting.opening(points)
        softness = 7 + 0.55 * (-z).clip(0) + 0.3 * (np.abs(x) - CORNER_MM).clip(0)
        cheek = ramp(rise / softness, 1, -1)
        free = np.maximum(ramp(opening**0.75, -0.75, 0.75) * 2 - 1, binding[:, BONY])
        lower = cheek + ((1 - sides) / 2 - cheek) * free
        thickness = max(-seam.fan.level(self.chin)[1], gap / 2) + 14
        fades = ramp(z, hinge[2] - 22, hinge[2] + 22) * ramp(np.abs(x), 75, 42)
        # The throat gives way. The jaw itself, which lies in front of the corners, does not bend.
        below = -rise - thickness - 0.35 * z.clip(0)
        lower *= holds * fades * ramp(below, 50, 0)

        def swing(radians: float) -> Points:
            return ((level - hinge) @ pitching(-radians) + hinge - level) * lower[:, None]

        opened = swing(_OPEN_RADIANS)
        snout = holds * ramp(z, -25, 0.6 * length) * ramp(np.abs(rise), gap / 2 + 45, gap / 2 + 8)
        snout *= ramp(np.abs(x), 60, 30)
        corner = holds * ramp(np.linalg.norm(np.abs(level) - (CORNER_MM, 0, 0), axis=1), 36, 0)
        corner *= ramp(np.abs(x), 0, 20) * (1 - binding[:, BONY])
        outward = np.outer(corner * np.sign(x), (1, 0, 0))
        rounded = np.outer(snout, (0, 0, 4)) - np.outer(snout * x, (0.2, 0, 0))
        rounded += np.outer(corner, (0, 0, 5)) - 2 * outward
        moves = {
            "jawOpen": opened,
            "mouthClose": swing(-1.1 * gape) if 1.1 * gape > _OPEN_RADIANS else -opened,
            "mouthPucker": rounded,
            "mouthFunnel": 0.6 * rounded + swing(0.35 * _OPEN_RADIANS),
        }
        for side, sign in (("Left", 1), ("Right", -1)):
            own = (x * sign > 0)[:, None]
            moves[f"mouthSmile{side}"] = own * (np.outer(corner, (0, 8, -5)) + 4 * outward)
            moves[f"mouthFrown{side}"] = own * np.outer(corner, (0, -7, 0))
            moves[f"mouthStretch{side}"] = own * (np.outer(corner, (0, -1, -5)) + 5 * outward)
        back = pitching(seam.fan.pitch)
        return {name: (each @ back).astype(np.float32) for name, each in moves.items()}

    @property
    def _lips(self) -> list[tuple[Points, Points]]:
        seam = self.parting.seam
        return list(zip(seam.edges, seam.fronts, strict=True))
