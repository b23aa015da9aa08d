"""Make mouths/reference_lips.npz from the ICT-FaceKit head (MIT licence).

python scripts/fit_reference_lips.py ict_head.npz
"""

import re
import sys

import numpy as np

from lipwright.mouths.lips import NAMES, TABLE, Lips, influences
from lipwright.mouths.marks import Marks, face_frame
from lipwright.mouths.parting import SIDE, part
from lipwright.mouths.seam import find_seam
from lipwright.mouths.surface import Surface

_CENTRES = 420
_CORNERS_AND_CHIN = [54, 48, 8]
_SMOOTHING = 0.25


def main(path: str) -> None:
    with np.load(path) as file:
        head = dict(file)
    rest, faces = head["vertices"].astype(float), head["faces"]
    surface = Surface.of(rest, np.vstack([faces[:, :3], faces[faces[:, 3] >= 0][:, [0, 2, 3]]]))
    marks = Marks(rest[head["landmarks68"][_CORNERS_AND_CHIN]])
    frame = face_frame(surface, marks, np.array([(0.0, 1, 0)]))
    surface, chin = surface.moved(frame.local(rest)), frame.local(marks.mouth[2])
    parting = part(surface, find_seam(surface, chin), chin, None)
    sides = parting.binding[:, SIDE]
    places = Lips(parting, chin).standard(surface.points, sides)
    names = [name.replace("_L", "Left").replace("_R", "Right") for name in head["names"]]
    sums = np.array([[name.startswith(shape) for name in names] for shape in NAMES], np.float32)
    moves = np.tensordot(sums, head["deltas"], 1).swapaxes(0, 1) / frame.mm

    parts = head["part_names"][head["vertex_part"]]
    is_skin = np.isin(parts, ["face", "head_neck"])
    is_skin |= (parts == "mouth_socket") & (places[:, 2] > -12)
    skin = np.flatnonzero(is_skin & (places[:, 2] > -90) & (places[:, 1] < 85))
    # The centres are closest together at the lips, and most of all at their corners.
    from_corner = np.linalg.norm(np.abs(places[skin]) - (24, 0, 0), axis=1)
    spacing = 12 + np.minimum(from_corner, 0.8 * np.linalg.norm(places[skin], axis=1) + 8)
    room, chosen = np.where(places[skin, 0] < -0.1, 0, np.inf), []
    for _ in range(_CENTRES // 2):
        chosen.append(room.argmax())
        away = np.linalg.norm(places[skin] - places[skin[chosen[-1]]], axis=1)
        room = np.minimum(room, away / spacing)
    centres = np.vstack([places[skin[chosen]] * (side, 1, 1) for side in (1, -1)])
    spreads = np.tile(spacing[chosen], 2) * room.max() * 2.4
    centres, spreads = (each.astype(np.float16).astype(np.float32) for each in (centres, spreads))

    weights = influences(places[skin], centres, spreads).astype(float)
    wanted = moves[skin].reshape(len(skin), -1)
    # The scanned head is a little lopsided, so it is fitted together with its mirror image.
    other = {"Left": "Right", "Right": "Left"}
    twins = [NAMES.index(re.sub("Left|Right", lambda side: other[side[0]], n)) for n in NAMES]
    weights = np.vstack([weights, np.roll(weights, _CENTRES // 2, axis=1)])
    wanted = np.vstack([wanted, (moves[skin][:, twins] * (-1, 1, 1)).reshape(len(skin), -1)])
    means = weights.T @ wanted / weights.sum(axis=0)[:, None]
    square = weights.T @ weights + _SMOOTHING * np.eye(_CENTRES)
    fitted = means + np.linalg.solve(square, weights.T @ (wanted - weights @ means))
    errors = np.linalg.norm((weights @ fitted - wanted).reshape(len(wanted), -1, 3), axis=2)
    print(f"Off by {errors.mean():.3f} mm on average, and by {np.quantile(errors, 0.999):.2f} mm")

    teeth = (parts == "teeth") & (sides < 0)
    carrier = np.c_[surface.points[teeth], np.ones(teeth.sum())]
    jaw = np.tensordot(np.linalg.pinv(carrier), moves[teeth], 1)
    jaw *= np.array([name.startswith("jaw") for name in NAMES])[:, None]
    np.savez_compressed(
        TABLE,
        centres=centres,
        spreads=spreads,
        moves=fitted.reshape(_CENTRES, -1, 3).round(2).astype(np.float16),
        jaw=jaw.astype(np.float32),
    )


if __name__ == "__main__":
    main(sys.argv[1])
