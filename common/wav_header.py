"""Whether to believe the size that a WAV's header states.

A program that sends sound as it makes it cannot know the size, and states any that it likes.
"""

import math
import os
import struct
from pathlib import Path
from typing import BinaryIO, Literal

Size = Literal["true", "placeholder", "doubtful", "cut off", "understated"]

_TAGS = (b"ID3", b"TAG", b"APETAGEX")
_STRAY_BYTES = 512
_HUGE_BYTES = 10**8
_LEAST_SHARE = 0.05
"""A file that holds less than this of what it states is more likely streamed than cut off."""


def stated_size(file: BinaryIO) -> Size | None:
    """How the size in the header compares with the file, or None if it is not a plain WAV."""
    if not (header := _header(file)):
        return None
    whole, start, stated = header
    end = file.seek(0, os.SEEK_END)
    held = end - start
    if not stated:
        return "placeholder"
    if stated > held:
        is_round = any(map(_is_round, (stated, whole)))
        if is_round and stated >= _HUGE_BYTES:
            return "placeholder"
        is_odd = is_round or held < _LEAST_SHARE * stated or whole < start + stated
        return "doubtful" if is_odd else "cut off"
    if held - stated < _STRAY_BYTES:
        return "true"
    # Some programs leave out the byte that pads a chunk to an even size.
    after = {start + stated, start + stated + stated % 2}
    return "true" if any(_is_metadata(file, at, end) for at in after) else "understated"


def with_true_size(path: Path) -> bytes | None:
    """The file with its header put right, if it understates. A player believes the header."""
    with path.open("rb") as file:
        header = stated_size(file) == "understated" and _header(file)
    if not header:
        return None
    data, start = bytearray(path.read_bytes()), header[1]
    for at, size in ((4, len(data) - 8), (start - 4, len(data) - start)):
        struct.pack_into("<I", data, at, min(size, 2**32 - 1))
    return bytes(data)


def _header(file: BinaryIO) -> tuple[int, int, int] | None:
    """The size that it states for the file, where the samples start, and their stated size."""
    file.seek(0)
    if len(head := file.read(12)) < 12 or head[:4] + head[8:] != b"RIFFWAVE":
        return None
    while (chunk := _chunk(file)) and chunk[0] != b"data":
        file.seek(chunk[1] + chunk[1] % 2, os.SEEK_CUR)
    return chunk and (8 + int.from_bytes(head[4:8], "little"), file.tell(), chunk[1])


def _chunk(file: BinaryIO) -> tuple[bytes, int] | None:
    return struct.unpack("<4sI", head) if len(head := file.read(8)) == 8 else None


def _is_round(size: int) -> bool:
    """Whether it is nearly a power of two, or a whole number of millions."""
    power = 1 << round(math.log2(size))
    return abs(size - power) <= max(100, power >> 14) or abs(size - round(size, -6)) <= 100


def _is_metadata(file: BinaryIO, at: int, end: int) -> bool:
    file.seek(at)
    head = file.read(8)
    name, size = struct.unpack("<4sI", head)
    is_chunk = all(32 <= each < 127 for each in name) and at + size <= end and name != b"RIFF"
    return is_chunk or head.startswith(_TAGS)
