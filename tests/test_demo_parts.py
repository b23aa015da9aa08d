import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lipwright.mouths.parts import curve, grid, subdivide

CUBE = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)


def points(*shape):
    return arrays(float, (*shape, 3), elements=st.floats(-100, 100))


def test_a_subdivided_cube_has_catmull_and_clarks_corners():
    finer, quads = subdivide(CORNERS, CUBE)
    assert (len(finer), len(quads)) == (26, 24)
    np.testing.assert_allclose(finer[:8], CORNERS * 5 / 9, atol=1e-6)


@given(points(3, 4), points(3, 4))
def test_a_subdivided_shape_key_still_adds_to_the_subdivided_mesh(rest, offset):
    apart = sum(subdivide(each.reshape(-1, 3), grid(rest))[0] for each in (rest, offset))
    together, _ = subdivide((rest + offset).reshape(-1, 3), grid(rest))
    np.testing.assert_allclose(apart, together, atol=1e-3)


@given(points(5))
def test_a_curve_passes_through_its_controls(controls):
    np.testing.assert_allclose(curve(controls, np.linspace(0, 1, 5)), controls, atol=1e-6)
