"""The geometry of Add a Mouth, on made-up heads."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.errors import LipwrightError
from lipwright.motion.viseme_shapes import LOOKS
from lipwright.mouths.drawn import Canvas
from lipwright.mouths.kinds import choose_kind
from lipwright.mouths.lips import Lips
from lipwright.mouths.marks import Marks, face_frame, pitching
from lipwright.mouths.parting import SIDE, part
from lipwright.mouths.parts import grid
from lipwright.mouths.picture import look
from lipwright.mouths.seam import find_seam
from lipwright.mouths.surface import Surface, components
from lipwright.options.mouths import LOOKS as DRAWN_LOOKS
from lipwright.options.mouths import MouthOptions

CHIN = np.array([0, -40.0, -7])
QUICK = settings(max_examples=12, deadline=None, derandomize=True)


def head(crease_mm=0.0, sag_mm=0.0, snout_mm=0.0):
    """A ball in a face's own space, with a crease from corner to corner."""
    up, round_ = np.meshgrid(
        np.linspace(-1.5, 1.5, 150), np.linspace(-3.1, 3.1, 150), indexing="ij"
    )
    x, y, z = 80 * np.array([np.cos(up) * np.sin(round_), np.sin(up), np.cos(up) * np.cos(round_)])
    arch = (1 - (x / 25) ** 2).clip(0) * (z > 0)
    z = z - crease_mm * arch**0.5 * np.exp(-(((y + sag_mm * arch) / 2.5) ** 2))
    z = z + snout_mm * (1 - (x / 25) ** 2 - (y / 22) ** 2).clip(0) * (z > 0) - 76
    quads = grid(points := np.stack([x, y, z], axis=-1))
    return Surface.of(points.reshape(-1, 3), np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]))


def grey(spots):
    return np.full(spots.shares.shape, 0.8)


@QUICK
@given(st.integers(0, 10**6))
def test_two_nodes_share_a_number_only_if_a_path_joins_them(seed):
    edges = np.random.default_rng(seed).integers(0, 40, (30, 2))
    joined = np.eye(40, dtype=bool)
    joined[tuple(edges.T)] = joined[tuple(edges.T[::-1])] = True
    for _ in range(6):
        joined = joined @ joined
    labels = components(40, edges)
    assert ((labels[:, None] == labels) == joined).all()


def test_split_and_cracked_vertices_are_one_surface_but_parts_that_touch_are_two():
    whole = head()
    split = whole.points[whole.triangles].reshape(-1, 3)
    split[len(split) // 2 :] += 0.01
    assert len(np.unique(Surface.of(split, np.arange(len(split)).reshape(-1, 3)).islands)) == 1
    bow = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 0), (-1, 0, 0), (0, -1, 0.0)])
    assert len(np.unique(Surface.of(bow, np.arange(6).reshape(2, 3)).islands)) == 2


def test_lips_that_touch_at_a_split_vertex_are_not_welded():
    pyramid = np.array([(0, 0, 0), (1, 1, 0), (-1, 1, 1), (-1, 1, -1.0)])
    sides = pyramid[[0, 1, 2, 0, 2, 3, 0, 3, 1]]
    surface = Surface.of(np.vstack([sides, -sides]), np.arange(18).reshape(6, 3))
    assert len(np.unique(surface.islands)) == 2


def test_a_picture_shows_the_nearest_surface_where_it_is():
    surface = head()
    picture = look(surface, (-30, -30, -200), (30, 30, 50), 2)
    x, y = picture.places
    assert picture.depth == pytest.approx(np.sqrt(80**2 - x**2 - y**2) - 76, abs=0.1)
    assert surface.at(picture.spots)[..., 0] == pytest.approx(x)


@QUICK
@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(-3, 3), st.booleans(), st.booleans())
def test_a_face_has_the_same_space_at_any_scale_and_facing(turn, tip, scale, swaps, inside_out):
    surface, rotation = head(), pitching(tip) @ np.roll(pitching(turn), 1, (0, 1))
    corners = np.array([(25, 0, 0), (-25, 0, 0.0)])[:: -1 if swaps else 1]
    points, marks = (each @ rotation * 10**scale + 5 for each in (surface.points, [*corners, CHIN]))
    moved = Surface.of(points, surface.triangles[:, :: -1 if inside_out else 1])
    frame = face_frame(moved, Marks(marks), rotation[[1]])
    assert frame.local(points) == pytest.approx(surface.points, abs=1e-3)


@pytest.mark.parametrize("chin_height_mm", [-8, 0, 4])
def test_a_snout_is_upright_though_its_chin_is_level_with_its_corners(chin_height_mm):
    marks = Marks(np.array([(25, 0, 0), (-25, 0, 0.0), (0, chin_height_mm, 50)]))
    frame = face_frame(head(snout_mm=50), marks, np.eye(3)[[1, 2]])
    assert frame.axes == pytest.approx(np.eye(3))


@pytest.mark.parametrize("sag_mm", [-5, 0, 7])
def test_the_seam_follows_the_crease(sag_mm):
    seam = find_seam(head(4, sag_mm), CHIN)
    assert seam.heights == pytest.approx(-sag_mm * (1 - np.linspace(-1, 1, 33) ** 2), abs=1.5)


def test_the_shape_of_the_face_chooses_the_kind():
    faces = {"drawn": head(), "lips": head(4), "jaw": head(snout_mm=50)}
    assert [choose_kind(each, find_seam(each, CHIN)) for each in faces.values()] == list(faces)


def test_lips_meet_all_along_the_seam_when_mouth_close_undoes_the_jaw():
    surface = head(4, 5)
    seam = find_seam(surface, CHIN)
    lips = Lips(part(surface, seam, CHIN, None), CHIN)
    rim = seam.fan.roll(np.linspace(-1, 1, 33), seam.heights, seam.depths)
    binding = np.tile((1.0, 1, 0), (33, 1))
    upper = lips.shapes(rim, binding)
    binding[:, SIDE] = -1
    gaps = {name: (upper[name] - moves)[:, 1] for name, moves in lips.shapes(rim, binding).items()}
    assert 28 < gaps["jawOpen"][16] < 38
    for gap in (gaps["jawOpen"] + gaps["mouthClose"], gaps["mouthPucker"], gaps["mouthSmileLeft"]):
        assert np.abs(gap[2:-2]).max() < 0.8


@pytest.mark.parametrize("look_name", DRAWN_LOOKS)
def test_a_drawn_mouth_lies_on_a_round_face_in_every_viseme(look_name):
    poses = Canvas(head(), grey).mouth(CHIN, MouthOptions(look=look_name))[0].part.poses
    points = poses[:, :1] + LOOKS @ poses[:, 1:53]
    heights = np.linalg.norm(points - (0, 0, -76), axis=-1) - 80
    assert 0.05 < heights.min() < heights.max() < 3


@pytest.mark.parametrize(("half_width_mm", "half_height_mm"), [(25, 1.5), (25, 12), (42, 18)])
def test_a_painted_mouth_is_covered_however_far_open_it_is(half_width_mm, half_height_mm):
    surface = head()

    def is_mouth(points):
        return np.hypot(points[..., 0] / half_width_mm, (points[..., 1] + 4) / half_height_mm) < 1

    def paint(spots):
        return np.where(is_mouth(surface.at(spots))[..., None], (0.4, 0.1, 0.1), (0.9, 0.7, 0.6))

    cover = Canvas(surface, paint).cover()
    low, high = np.sort(cover.part.poses[:, 0, :2], axis=0)[[0, -1]] + (0, 4)
    assert (np.minimum(-low, high) > (half_width_mm, half_height_mm)).all()
    assert not is_mouth(surface.at(cover.donors)).any()


@pytest.mark.parametrize(
    "given_options", [{"kind": "beak"}, {"look": "manga"}, {"line_colour": "red"}]
)
def test_a_choice_that_does_not_exist_is_refused_by_name(given_options):
    with pytest.raises(LipwrightError, match=next(iter(given_options.values()))):
        MouthOptions(**given_options)
