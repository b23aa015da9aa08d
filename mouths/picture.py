"""Looking at a surface: what each pixel of a front view shows, and working on such pictures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..rigs.mouth import Indices, Points
from .surface import Mask, Spots, Surface, components, expand

_PIXELS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Picture:
    """A view down -Z. Its arrays are (rows, columns), with the bottom row first."""

    low: Points
    """(x, y) of the first pixel's middle."""
    step: float
    spots: Spots
    depth: Points
    """The z of what shows, or -inf."""

    @property
    def is_hit(self) -> Mask:
        return np.isfinite(self.depth)

    @property
    def places(self) -> tuple[Points, Points]:
        """Each pixel's x and y."""
        rows, columns = np.indices(self.depth.shape)
        return self.low[0] + self.step * columns, self.low[1] + self.step * rows

    def pixel(self, points: Points) -> tuple[Indices, Indices]:
        """The row and the column nearest to each point."""
        place = ((points[..., 1::-1] - self.low[::-1]) / self.step).round().astype(np.intp)
        place = place.clip(0, np.subtract(self.depth.shape, 1))
        return place[..., 0], place[..., 1]

    def sample(self, values: Points, points: Points) -> Points:
        """`values`, one for each pixel, interpolated at points."""
        place = (points[..., 1::-1] - self.low[::-1]) / self.step
        place = place.clip(0, np.subtract(values.shape, 1.001))
        first = place.astype(np.intp)
        row, column = first[..., 0], first[..., 1]
        up, across = np.moveaxis(place - first, -1, 0)
        lower, upper = (
            values[each, column] * (1 - across) + values[each, column + 1] * across
            for each in (row, row + 1)
        )
        return lower * (1 - up) + upper * up


def look(
    surface: Surface, low: ArrayLike, high: ArrayLike, step: float, among: Mask | None = None
) -> Picture:
    """The nearest surface in a box, from the front. `among` limits it to some vertices' faces."""
    low, high = np.asarray(low, float), np.asarray(high, float)
    size = ((high - low)[:2] / step).astype(np.intp) + 1
    near = surface.within(low, high)
    near = near if among is None else near[among[surface.triangles[near, 0]]]
    points = (surface.points - (*low[:2], 0)) / (step, step, 1)
    a, b, c = points[surface.triangles[near].T]
    first = np.ceil(np.minimum(np.minimum(a, b), c)[:, :2]).clip(0, size).astype(np.intp)
    after = (np.floor(np.maximum(np.maximum(a, b), c)[:, :2]) + 1).clip(0, size).astype(np.intp)
    b, c = b - a, c - a
    area = b[:, 0] * c[:, 1] - b[:, 1] * c[:, 0]
    spans = after - first
    counts = spans[:, 0] * spans[:, 1] * (np.abs(area) > 1e-12)
    depth, shown = np.full(size.prod(), -np.inf), np.zeros(size.prod(), np.intp)
    shares = np.full((size.prod(), 3), 1 / 3)
    for batch in np.array_split(np.flatnonzero(counts), counts.sum() // _PIXELS_AT_ONCE + 1):
        owner, nth = expand(counts[batch])
        n = batch[owner]
        row, column = np.divmod(nth, spans[n, 0])
        row, column = row + first[n, 1], column + first[n, 0]
        x, y = column - a[n, 0], row - a[n, 1]
        s, t = (x * c[n, 1] - y * c[n, 0]) / area[n], (y * b[n, 0] - x * b[n, 1]) / area[n]
        z = a[n, 2] + s * b[n, 2] + t * c[n, 2]
        hit = (s > -1e-9) & (t > -1e-9) & (s + t < 1 + 1e-9) & (low[2] <= z) & (z <= high[2])
        pixel, n, s, t, z = (each[hit] for each in (row * size[0] + column, n, s, t, z))
        np.maximum.at(depth, pixel, z)
        won = z == depth[pixel]
        shown[pixel[won]] = near[n[won]]
        shares[pixel[won]] = np.column_stack([1 - s - t, s, t])[won]
    spots = Spots(shown.reshape(size[::-1]), shares.reshape(*size[::-1], 3))
    return Picture(low[:2], step, spots, depth.reshape(size[::-1]))


def blur(values: Points, pixels: float) -> Points:
    """A Gaussian blur of (rows, columns), which keeps a slope as it is up to the edges."""
    for _ in range(2):
        count = len(values)
        reach = min(int(3 * pixels) + 1, count - 1)
        padded = np.pad(values, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
        apart = np.arange(count)[:, None] - np.arange(-reach, count + reach)
        weights = np.exp(-0.5 * (apart / pixels) ** 2) * (np.abs(apart) <= reach)
        values = (weights / weights.sum(axis=1, keepdims=True) @ padded).T
    return values


def grow(values: NDArray[Any], pixels: int) -> NDArray[Any]:
    """The greatest value within so many pixels of each."""
    for _ in range(2):
        padded = np.pad(values, ((pixels, pixels), (0, 0)), "edge")
        shifts = [padded[n : n + len(values)] for n in range(2 * pixels + 1)]
        values = np.max(shifts, axis=0).T
    return values


def patches(joins_up: Mask, joins_across: Mask) -> Indices:
    """A number for each connected patch, given which pixels join the next in each direction."""
    number = np.arange(len(joins_across) * joins_up.shape[1]).reshape(len(joins_across), -1)
    up = np.column_stack([number[:-1][joins_up], number[1:][joins_up]])
    across = np.column_stack([number[:, :-1][joins_across], number[:, 1:][joins_across]])
    return components(number.size, np.vstack([up, across])).reshape(number.shape)


def blobs(mask: Mask) -> Indices:
    """A number for each connected patch of `mask`, and -1 elsewhere."""
    return np.where(mask, patches(mask[:-1] & mask[1:], mask[:, :-1] & mask[:, 1:]), -1)


def connected(mask: Mask, seeds: Mask) -> Mask:
    """The patches of `mask` that touch a seed."""
    numbers = blobs(mask)
    return np.isin(numbers, numbers[seeds & mask])


def donors(is_known: Mask) -> Indices:
    """For each pixel, the flat number of a known one that is about the nearest."""
    found = np.where(is_known, np.arange(is_known.size).reshape(is_known.shape), -1)
    while is_known.any() and (found < 0).any():
        padded = np.pad(found, 1, "edge")
        for beside in (padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]):
            found = np.where(found < 0, beside, found)
    return found


def filled(values: NDArray[Any], is_known: Mask) -> NDArray[Any]:
    """`values`, with each unknown pixel's taken from the nearest known one."""
    return values.reshape(is_known.size, *values.shape[2:])[donors(is_known)]
