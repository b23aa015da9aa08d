"""Drawn: a cartoon mouth that lies on the face.

It is one sheet of bands, from the top: outline, teeth, throat, tongue, outline.
Each shape only widens bands or moves them all, so in no mixture do they cross.
"""

from dataclasses import replace

import numpy as np

from ..motion.arkit import columns
from ..motion.lips import REFERENCE
from ..motion.sampling import ramp
from ..motion.viseme_shapes import LOOKS
from ..options.mouths import MouthOptions
from ..rigs.mouth import Points
from .marks import CORNER_MM
from .paint import SKIN, Decal, Paint, spots_at, unlike
from .parts import KEYS, POSE, Part, follow, grid, linear
from .parts import Surface as Finish
from .picture import Picture, blur, connected, filled, grow, look
from .seam import smooth
from .surface import Mask, Spots, Surface

_BOX = (-52, -75, -60), (52, 30, 30)
_STEP_MM = 0.5
_LIFT_MM = 0.45
_TURNS = np.linspace(np.pi, 0, 41)
_ACROSS = np.cos(_TURNS)
_ARCH = np.sin(_TURNS).clip(0)
_BANDS = (("teeth", 2), ("inside", 5), ("tongue", 3))
"""Each band's colour, and its rows of faces."""
_LOOKS = {
    # The line's half width in mm; the mouth's width; how much the teeth and the tongue show.
    "simple": (1.3, 0.95, 0.0, 0.0),
    "toon": (1.4, 1.0, 1.0, 1.0),
    "anime": (0.6, 0.8, 0.45, 1.5),
}
_JAW = columns("jawOpen")[0]


def old_mouth(surface: Surface) -> Mask:
    """The vertices of small loose parts that lie between the marks, such as a stuck-on smile."""
    low, high = surface.island_bounds
    is_within = (low > (-36, -32, -15)).all(axis=1) & (high < (36, 14, 20)).all(axis=1)
    return is_within & (low[:, 1] + high[:, 1] < 6) & (high[:, 1] > -8)


class Canvas:
    """The face round the mouth, as a height for each place."""

    def __init__(self, surface: Surface, paint: Paint) -> None:
        whole = look(surface, *_BOX, _STEP_MM)
        is_old = old_mouth(surface)
        picture = look(surface, *_BOX, _STEP_MM, ~is_old) if is_old.any() else whole
        spots = Spots(*(filled(each, picture.is_hit) for each in picture.spots))
        self.picture = replace(picture, spots=spots)
        self.depth = filled(picture.depth, picture.is_hit)
        self.heights = _heights(self.picture, self.depth)
        self.painted, self.ledge = _painted(picture, paint(spots)), _ledge(picture, self.depth)
        drawing = self.painted | self.ledge | (whole.depth > picture.depth)
        self.sag_mm = _sag(picture, drawing)

    def cover(self) -> Decal | None:
        """A patch of plain skin over a mouth that is painted, or modelled as a ledge."""
        picture, hidden = self.picture, grow(self.painted, 3) | grow(self.ledge, 6)
        cells = grow(hidden, 1)[1::2, 1::2]
        if not cells.any():
            return None
        x, y = (each[::2, ::2] for each in picture.places)
        points = np.stack([x, y, self.heights[::2, ::2] + 0.12], axis=-1)
        quads = grid(points)[cells[: x.shape[0] - 1, : x.shape[1] - 1].ravel()]
        used, quads = np.unique(quads, return_inverse=True)
        points, quads = points.reshape(-1, 3)[used], quads.reshape(-1, 4)
        clean = Spots(*(filled(each, ~hidden & picture.is_hit) for each in picture.spots))
        taken = spots_at(replace(picture, spots=clean), points[quads].mean(axis=1))
        part = Part(follow(points), quads, np.ones_like(points), [SKIN] * len(quads))
        level = Spots(*(filled(each, ~grow(self.ledge, 4)) for each in picture.spots))
        return Decal(part, spots_at(replace(picture, spots=level), points), taken)

    def mouth(
        self, chin: Points, options: MouthOptions, boldness: float = 1
    ) -> tuple[Decal, Points]:
        """The drawn mouth, and the (4, poses, 3) of its upper lip, lower lip, left corner and right
        corner.
        """
        open_mm = float(np.clip(-1.15 * chin[1], 34, 54 * boldness))
        poses = self._laid(_drawing(options.look, self.sag_mm, open_mm, boldness))
        number = np.arange(poses[..., 0, 0].size).reshape(poses.shape[:2])
        bands, row = [(0, 1, "line"), (len(poses) - 2, len(poses) - 1, "line")], 1
        for colour, rows in _BANDS:
            bands.append((row, row + rows, colour))
            row += rows
        flat, kept, quads, finishes = poses.reshape(-1, *poses.shape[2:]), list[Points](), [], []
        for first, last, colour in bands:
            if np.ptp(poses[[first, last]], axis=0)[..., 1].any():
                band = flat[number[first : last + 1][::-1]]
                # The line is in front, and so hides the rest when the lips press together.
                band[..., 0, 2] += 0.12 * (colour == "line")
                faces = grid(band[..., 0, :]) + sum(map(len, kept))
                kept.append(band.reshape(-1, *flat.shape[1:]))
                quads.append(faces)
                finishes += [Finish(colour.title(), options.colour(colour), 1.0)] * len(faces)
        whole = np.concatenate(kept)
        colours = np.tile(linear("ffffff"), (len(whole), 1))
        part = Part(whole, np.vstack(quads), colours, finishes)
        middle = len(_TURNS) // 2
        lips = poses[[1, -2, 1, 1], [middle, middle, -1, 0]]
        return Decal(part, spots_at(self.picture, whole[:, 0])), lips

    def _laid(self, poses: Points) -> Points:
        """Give the poses depths, so that in any mixture of speech the drawing stays just clear of
        the face.
        """
        weights = _mixtures()
        shapes = poses[..., 1 : 1 + weights.shape[1], :]
        places = poses[..., :1, :] + weights @ shapes
        rest = self.picture.sample(self.heights, poses[..., 0, :])
        wanted = self.picture.sample(self.heights, places) - rest[..., None]
        solve = np.linalg.inv(weights.T @ weights + 1e-3 * np.eye(weights.shape[1])) @ weights.T
        shapes[..., 2] = wanted @ solve.T * shapes.any(axis=(0, 1, 3))
        sunk = (wanted - shapes[..., 2] @ weights.T).max(axis=-1).clip(0)
        # Rows that lie together at rest stay together, or the shut mouth would be a staircase.
        poses[..., 0, 2] = rest + smooth(grow(sunk.max(axis=0)[None], 3)[0], 2) + _LIFT_MM
        poses[..., POSE["mouthClose"], :] = -poses[..., POSE["jawOpen"], :]
        return poses


def _heights(picture: Picture, depth: Points) -> Points:
    """The face without its nose, its creases or the underside of its chin."""
    y = picture.places[1]
    lip, low = (picture.pixel(np.array([0, each]))[0] for each in (3.0, -14.0))
    depth = np.where(y > 3, np.minimum(depth, depth[lip] + 0.5 * (y - 3)), depth)
    depth = np.where(y < -14, np.maximum(depth, depth[low] + 0.9 * (y + 14)), depth)
    heights = depth
    for mm in (5, 3, 2, 1):
        heights = np.maximum(depth, blur(heights, mm / _STEP_MM))
    return heights


def _painted(picture: Picture, colours: Points) -> Mask:
    """The pixels of a mouth that is painted between the marks."""
    x, y = picture.places
    away = np.hypot(x / 38, (y + 9) / 26)
    is_skin = picture.is_hit & (away > 0.7) & (away < 1.3)
    is_strong = unlike(colours, is_skin) & (np.abs(x) < 26) & (np.abs(y + 11) < 15)
    # What runs out of that area is a beard, a nose or the edge of the face.
    is_dark = unlike(colours, is_skin, 0.15) & is_strong
    found = np.zeros_like(is_skin)
    for least, reach in (
        (0.035, 1.2),
        (0.06, 1.2),
        (0.1, 1.2),
        (0.15, 1.2),
        (0.15, 1.35),
        (0.25, 1.35),
    ):
        marked = unlike(colours, is_skin, least) & picture.is_hit
        is_outside = (away > reach) & ((reach < 1.3) | (np.abs(x) > 50) | (np.abs(y + 6) > 32))
        found |= connected(marked & ~connected(marked, is_outside), is_strong)
        if found.any() and (found & is_dark).sum() >= 0.7 * is_dark.sum():
            break
    # What is plainly different may have a soft edge that is not.
    return grow(~connected(~found, away > 1.9), 4 * (least > 0.05))


def _ledge(picture: Picture, depth: Points) -> Mask:
    """The pixels of a small step that is modelled between the marks to stand for a mouth."""
    x, y = picture.places
    slope = np.gradient(depth, _STEP_MM, axis=0)
    is_steep = np.abs(slope - blur(slope, 10)) > 0.35
    is_steep &= ~connected(is_steep, (np.abs(x) > 36) | (np.abs(y + 2) > 11))
    found = connected(is_steep, (np.abs(x) < 2) & (np.abs(y + 2) < 6))
    return found & found[x > 10].any() & found[x < -10].any()


def _sag(picture: Picture, drawing: Mask) -> float:
    """How far the mouth's middle hangs below its corners. An old one's is kept."""
    x, y = picture.places
    middle = drawing & (np.abs(x) < 3) & (np.abs(y) < 12)
    return float(np.clip(-y[middle].mean() if middle.any() else 3.5, -3, 7))


def _drawing(look: str, sag_mm: float, open_mm: float, boldness: float) -> Points:
    """(rows, columns, poses, 3), flat. `open_mm` is how far jawOpen parts the lips."""
    line_mm, width, teeth, tongue = _LOOKS[look]
    rows = 3 + sum(count for _, count in _BANDS)
    poses = np.zeros((rows, len(_TURNS), 1 + len(KEYS), 3))
    x, bowl = width * CORNER_MM * _ACROSS, _ARCH**2
    poses[:, :, 0, 0], poses[:, :, 0, 1] = x, -sag_mm * bowl
    poses[[0, -1], :, 0, 0] += line_mm * _ACROSS**9
    poses[[0, -1], :, 0, 1] += line_mm * np.outer((1, -1), _ARCH**0.25)
    scale = open_mm / REFERENCE.gap_effect_mm[_JAW]

    def shape(name: str, wider: Points | float = 0, higher: Points | float = 0) -> None:
        poses[:, :, POSE[name], 0] += wider
        poses[:, :, POSE[name], 1] += higher

    def opens(name: str, gap: Points, rises: float, upper: float, lap: float) -> None:
        """The shares of the gap that the upper lip makes, and that teeth and tongue fill."""
        gap = gap * scale * REFERENCE.gap_effect_mm[columns(name)[0]]
        top = np.minimum(gap, teeth * upper * gap.max())
        mound = (1 - (_ACROSS / 0.82) ** 2).clip(0) ** 0.6 * (1 - 0.1 * np.exp(-60 * _ACROSS**2))
        pink = np.minimum(gap - top, tongue * lap * gap.max() * mound)
        widths = (top, gap - top - pink, pink)
        steps = [w / n for w, (_, n) in zip(widths, _BANDS, strict=True) for _ in range(n)]
        shape(name, higher=rises * gap - np.cumsum([0 * x, 0 * x, *steps, 0 * x], axis=0))

    opens("jawOpen", _ARCH**0.9, 0.26, 0.1, 0.38)
    shape("jawOpen", (0.7 * boldness - 0.9) * x, sag_mm * (bowl - 1) - 0.2 * open_mm)
    opens("mouthFunnel", _ARCH, 0.45, 0, 0.15)
    shape("mouthFunnel", -0.1 * x)
    shape("mouthPucker", -0.8 * x, 1.2 * sag_mm * (bowl - 1))
    poses[3, :, POSE["mouthPucker"], 1] += 1.2 * teeth * _ARCH  # The teeth go behind the line.
    poses[[0, -1], :, POSE["mouthPucker"], 1] += 1.5 * np.outer((1, -1), _ARCH)
    poses[[0, -1], :, POSE["mouthPucker"], 0] += 1.3 * _ACROSS
    for side, sign in (("Left", 1), ("Right", -1)):
        own, corner = ramp(sign * _ACROSS, -1, 1), (sign * _ACROSS).clip(0)
        opens(f"mouthUpperUp{side}", 2 * own * _ARCH**0.6, 0.7, 1, 0)
        opens(f"mouthLowerDown{side}", 2 * own * _ARCH**0.6, 0.1, 0.9, 0)
        shape(f"mouthSmile{side}", 6 * sign * corner, 10 * corner**2 - 1.5 * own)
        shape(f"mouthFrown{side}", -sign * corner, 3 * own - (9 + sag_mm) * corner**2)
        shape(f"mouthStretch{side}", 13 * sign * corner, -1.5 * corner**2)
        shape(f"mouthDimple{side}", 3 * sign * corner, 2 * corner**2)
        shape(f"mouthPress{side}", -6 * sign * corner, 1.2 * sag_mm * bowl * own)
        shape(f"mouth{side}", 10 * sign)
    shape("mouthRollLower", higher=0.8 * sag_mm * bowl)
    return poses


def _mixtures() -> Points:
    """(mixtures, 52) such as speech and emotion make."""
    random = np.random.default_rng(0)
    weights = LOOKS[np.arange(180) % len(LOOKS)] * random.uniform(0.5, 1.5, (180, 1))
    weights = weights.clip(0, 0.9)
    for name in ("mouthSmile", "mouthFrown", "mouthDimple", "mouthLeft", "mouthRight"):
        amounts = random.uniform(0, 0.7, (180, 1)) * (random.random((180, 1)) < 0.12)
        weights[:, columns(name)] += amounts
    return weights
