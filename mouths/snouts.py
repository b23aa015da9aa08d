"""Guessing the marks on a head that comes to a snout or a beak."""

import numpy as np

from ..rigs.mouth import Points
from .marks import Frame, Marks, snap
from .picture import Picture, grow, look
from .surface import Mask
from .views import View

_BASE_SHARE = 0.56
"""The mouth's corners are about where a snout is this share of the head's width."""
_LEAST_LENGTH = 0.6
"""A snout is at least this long, as a share of its width at the corners."""
_STEP = 0.015


def guess_snout(view: View, on_head: Mask | None, eyes: Points | None = None) -> Marks | None:
    """The head is known by its bone or by its eyes."""
    surface, axes = view.surface, view.frame.axes
    if on_head is None:
        assert eyes is not None
        apart = float(np.linalg.norm(eyes[0] - eyes[1]))
        head = Frame(eyes.mean(axis=0), axes, 1.6 * apart)
    else:
        points = surface.points[on_head] @ axes.T
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        head = Frame(middle @ axes, axes, 0.6 * float(np.ptp(points, axis=0).max()))
    # From the head's left side, with its front to the right.
    side = Frame(head.origin, axes[::-1], head.mm)
    local = surface.moved(side.local(surface.points))
    low, high = local.island_bounds
    is_skin = (low[:, 2] < 0.01) & (high[:, 2] > -0.01) & (True if on_head is None else on_head)
    if eyes is None:
        mirrored = local.points[on_head] * (1, 1, -1)
        if np.isinf(snap(local, mirrored[:: len(mirrored) // 12 + 1], 0.04)[1]).mean() > 0.2:
            return None
    picture = look(local, (-1, -1.4, -0.01), (1.6, 0.6, 1.2), _STEP, is_skin)
    if on_head is not None:
        # The head is the loose part that shows most. Any other that the body carries is clothing.
        parts = surface.islands[surface.triangles[:, 0]]
        shown = parts[picture.spots.triangles[picture.is_hit & (picture.places[1] > 0)]]
        is_worn = np.isin(parts, surface.islands[~on_head])
        is_worn &= parts != np.bincount(shown, minlength=1).argmax()
        if (gape := _gape(picture, is_worn)) is not None:
            return Marks(side.world(gape), eyes)
    forward, up = picture.places
    half = picture.depth.clip(0)
    is_front = picture.is_hit & (forward > 0) & (up < 0.1)
    if eyes is not None and on_head is None:
        is_front &= up > -1.2 * forward - 0.1
    if not is_front.any():
        return None
    tip_at = np.unravel_index(np.where(is_front, forward - 0.35 * up, -9).argmax(), up.shape)
    tip = np.array([forward[tip_at], up[tip_at]])
    skull = half[np.hypot(forward, up) < 0.45].max(initial=0)
    is_snout = picture.is_hit & (
        np.hypot(forward - tip[0], up - tip[1]) < 0.6 * np.linalg.norm(tip)
    )
    along = tip - (forward[is_snout].mean(), up[is_snout].mean())
    along /= np.linalg.norm(along) or 1
    back = (tip[0] - forward) * along[0] + (tip[1] - up) * along[1]
    above = (up - tip[1]) * along[0] - (forward - tip[0]) * along[1]
    is_near = picture.is_hit & (np.abs(above) < 0.1 + 0.8 * back)

    def section(length: float) -> tuple[Points, Mask]:
        """The heights across the snout, so far behind its tip."""
        is_on = is_near & (np.abs(back - length) < _STEP)
        return above[is_on], is_on

    for length in np.arange(0.1, 1.2 * np.linalg.norm(tip), _STEP):
        heights, is_on = section(length)
        if not len(heights):
            return None
        is_low = np.abs(heights - (heights.min() + 0.3 * np.ptp(heights))) < 2 * _STEP
        if not is_low.any():
            return None
        if half[is_on][is_low].max() > _BASE_SHARE * skull:
            break
    else:
        return None
    length -= 2 * _STEP
    heights, is_on = section(length)
    height = min(heights.min() + 0.3 * np.ptp(heights), 0.1 * length)
    at = np.abs(heights - height).argmin()
    corner = np.array([forward[is_on][at], up[is_on][at], half[is_on][at]])
    heights, is_on = section(0.3 * length)
    if (
        length < _LEAST_LENGTH * 2 * corner[2]
        or corner[2] < 0.3 * _BASE_SHARE * skull
        or not len(heights)
    ):
        return None
    # A long nose has a face under it.
    is_under = (
        picture.is_hit & (np.abs(forward - corner[0]) < 0.1) & (up < corner[1] - 2.5 * corner[2])
    )
    if is_under.any():
        return None
    chin = np.array([forward[is_on][heights.argmin()], up[is_on][heights.argmin()], 0])
    return Marks(side.world(np.array([corner, corner * (1, 1, -1), chin])), eyes)


def _gape(picture: Picture, is_worn: Mask) -> Points | None:
    """The corners and the chin of jaws that stand open, which make a sharp notch in the outline."""
    places, is_hit = np.stack(picture.places, axis=-1), picture.is_hit
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ways = np.column_stack([np.cos(turns), np.sin(turns)])
    beside = places[grow(is_hit, 3) & ~is_hit & (places[..., 0] > -0.3)]
    rays = beside[:, None, None] + ways[:, None] * np.geomspace(2 * _STEP, 0.3, 12)[:, None]
    is_free = ~is_hit[picture.pixel(rays)].any(axis=2)
    out = is_free @ ways
    is_notch = (is_free.sum(axis=1) <= 5) & (out[:, 0] > 0.3 * np.linalg.norm(out, axis=1))
    is_notch &= out[:, 1] < 0.5 * out[:, 0]
    if is_notch.sum() < 12:
        return None
    axis = out[is_notch].sum(axis=0) / np.linalg.norm(out[is_notch].sum(axis=0))
    corner = beside[is_notch][(beside[is_notch] @ axis).argmin()]
    along, above = (places - corner) @ axis, (places - corner) @ (-axis[1], axis[0])
    is_lower = is_hit & (above < 0) & (above > -along)
    if along[is_lower].max(initial=0) < 0.2:
        return None
    if is_worn[picture.spots.triangles[is_lower]].mean() > 0.5:  # A collar makes a notch too.
        return None
    chin = places[is_lower][(along - 0.4 * above)[is_lower].argmax()]
    half = picture.depth[np.hypot(along, above) < 0.07].max()
    return np.array([(*corner, half), (*corner, -half), (*chin, 0)])
