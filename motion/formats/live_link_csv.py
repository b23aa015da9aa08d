"""The CSV that Epic's Live Link Face app records."""

import re
from pathlib import Path

import numpy as np

from ...errors import LipwrightError
from ..arkit import SHAPES, columns
from ..clips import Clip
from ..life import GAZE
from ..performance import LONGEST_HOURS, Performance, Times
from ._capture import APPLE_ORDER, captured, named_columns
from .table import read_table

SUFFIX = ".csv"

_SIDEWAYS = columns("jawLeft", "jawRight", "mouthLeft", "mouthRight")
_ORDER = [_SIDEWAYS[_SIDEWAYS.index(n) ^ 1] if n in _SIDEWAYS else n for n in APPLE_ORDER]
"""The app puts the jaw's and the mouth's right before their left."""
_ANGLES = [
    part + angle for part in ("Head", "LeftEye", "RightEye") for angle in ("Yaw", "Pitch", "Roll")
]
_TO_ANGLES = np.array(
    [
        (0, -1, 0, 0, 0, 0, 0, 0, 0),  # The head's nod,
        (-1, 0, 0, 0, 0, 0, 0, 0, 0),  # turn
        (0, 0, 1, 0, 0, 0, 0, 0, 0),  # and tilt;
        (0, 0, 0, 0, 1, 0, 0, 1, 0),  # the eyes' nod
        (0, 0, 0, -1, 0, 0, -1, 0, 0),  # and turn.
    ]
)
_BASES = (60, 30, 24, 25, 50, 48, 120)
"""Frames in a timecode's second. The app's own comes first; a clock that it follows may differ."""
_TIMECODE = re.compile(r"(\d+):(\d\d):(\d\d)[:;](\d+(?:[.,]\d+)?)")
_DAY_SECONDS = 86_400
_OUR_START = 0.001
"""The frame on which a file of ours starts if its base could be mistaken."""
_LONGEST_GAP_SECONDS = 30


def encode(clip: Clip) -> bytes:
    face = clip.face
    values = np.hstack([face.weights[:, _ORDER], np.hstack([face.head, face.eyes]) @ _TO_ANGLES])
    names = [SHAPES[column][0].upper() + SHAPES[column][1:] for column in _ORDER]
    lines = [",".join(["Timecode", "BlendShapeCount", *names, *_ANGLES])]
    row = f"%s,{values.shape[1]}" + ",%.4f" * values.shape[1]
    times = face.times + _is_ambiguous(face.times * _BASES[0]) * _OUR_START / _BASES[0]
    for seconds, frame in zip(times.tolist(), (values.round(4) + 0.0).tolist(), strict=True):
        lines.append(row % (_timecode(seconds), *frame))
    return "\n".join([*lines, ""]).encode()


def decode(path: Path) -> Performance:
    return captured(path, *read_frames(path))


def read_frames(path: Path) -> tuple[Times, Times, Times, Times]:
    """The times, weights, head and eyes of the frames on which the app saw the face."""
    table = read_table(path, ("timecode", "jawopen"))
    first = table.columns.index("timecode")
    known = {name.lower() for name in (*SHAPES, *_ANGLES)}
    used = [column for column, name in enumerate(table.columns) if name in known]
    codes, frames, seen, numbers = [], [], [], []
    for number, cells in table.rows:
        is_lost = ("blendshapecount", "0") in zip(table.columns, cells, strict=False)
        try:
            code = _TIMECODE.fullmatch(cells[first])
            if code or not is_lost:
                codes.append(_numbers(list(code.groups()) if code else [""]))
                seen.append(not is_lost)
                numbers.append(number)
            if not is_lost:
                frames.append(_numbers([cells[column] for column in used]))
        except (ValueError, IndexError) as error:
            raise LipwrightError(
                f"{path}, row {number}, is not a timecode and a number for each column. "
                "Correct or delete that row."
            ) from error
    if not frames:
        raise LipwrightError(f"{path} holds no frames. Export it again.")
    names, values = [table.columns[column] for column in used], np.array(frames)
    weights = named_columns(names, values, SHAPES)
    turns = named_columns(names, values, _ANGLES) @ np.linalg.pinv(_TO_ANGLES)
    # The app records the gaze twice, as shapes and as angles. Both would turn the eyes too far.
    eyes = turns[:, 3:] * (not weights[:, GAZE].any())
    times = _seconds(np.array(codes))
    if (np.diff(times) < 0).any():
        raise LipwrightError(f"{path} has timecodes that go backwards. Sort its rows by time.")
    gaps = np.diff(times, prepend=0)
    if gaps.max() > _LONGEST_GAP_SECONDS and times[-1] <= LONGEST_HOURS * 3600:
        raise LipwrightError(
            f"{path} has a timecode that jumps by {gaps.max():.0f} s at row "
            f"{numbers[gaps.argmax()]}. Correct it, or split the file there."
        )
    return times[seen], weights, turns[:, :3], eyes


def _timecode(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * _BASES[0] * 1000), _BASES[0] * 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}:{thousandths / 1000:06.3f}"


def _numbers(cells: list[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in cells]


def _seconds(codes: Times) -> Times:
    """Convert timecodes to seconds from the first frame, on the base that makes the frames most
    evenly spaced.
    """
    whole, frames = codes[:, :3] @ (3600, 60, 1), codes[:, 3]
    whole = (whole - whole[0] + _DAY_SECONDS / 2) % _DAY_SECONDS - _DAY_SECONDS / 2
    if not whole.any():
        is_ours = codes[0].tolist() == [0, 0, 0, _OUR_START]
        return (frames - frames[0]) / _BASES[_is_ambiguous(frames) and not is_ours]
    readings = [whole + (frames - frames[0]) / base for base in _BASES if base > frames.max()]
    return min(readings or [-whole], key=lambda times: np.diff(times).clip(max=1).std().round(4))


def _is_ambiguous(frames: Times) -> bool:
    """Whether these could be every frame of a 30 fps timecode, which never reaches its next second.

    That is likelier than a take of under half a second on the app's own.
    """
    return bool(len(frames) > 1 and frames.max() < _BASES[1] and np.median(np.diff(frames)) < 1.1)
