"""Reading and writing binary glTF: a JSON document, and the arrays that it points at."""

import json
import struct
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..performance import Floats, Times

_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_UNSIGNED_SHORT, _UNSIGNED_INT, _FLOAT = 5123, 5125, 5126
_VERTEX_DATA = 34962


class Track(NamedTuple):
    node: int
    path: str
    """translation, rotation, scale or weights."""
    values: Floats
    """A row for each frame."""
    stepped: bool = False


class Glb:
    def __init__(self, document: dict[str, Any], binary: bytes = b"") -> None:
        self.document = document
        self._accessors: list[Any] = document.setdefault("accessors", [])
        self._views: list[Any] = document.setdefault("bufferViews", [])
        whole = memoryview(binary)
        self._data = [whole[v.get("byteOffset", 0) :][: v["byteLength"]] for v in self._views]
        self._still: dict[int, int] = {}

    @classmethod
    def from_bytes(cls, data: bytes) -> "Glb":
        (length,) = struct.unpack_from("<I", data, 12)
        return cls(json.loads(data[20 : 20 + length]), data[28 + length :])

    def read(self, number: int) -> NDArray[Any]:
        """(count, width) of an accessor that is neither sparse nor interleaved."""
        accessor = self._accessors[number]
        data, width = self._data[accessor["bufferView"]], _WIDTHS[accessor["type"]]
        kind, start = _TYPES[accessor["componentType"]], accessor.get("byteOffset", 0)
        return np.frombuffer(data, kind, accessor["count"] * width, start).reshape(-1, width)

    def add_animation(self, name: str, seconds: Times, tracks: Iterable[Track]) -> None:
        clock, samplers, channels = self._add(seconds[:, None], bounded=True), list[Any](), []
        for node, path, values, stepped in tracks:
            output = self._add(values.reshape(-1, 1) if path == "weights" else values)
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            blend = "STEP" if stepped else "LINEAR"
            samplers.append({"input": clock, "output": output, "interpolation": blend})
        animation = {"name": name, "channels": channels, "samplers": samplers}
        self.document.setdefault("animations", []).append(animation)

    def add_moves(self, count: int, rows: NDArray[Any], moves: Floats) -> int:
        """A morph target's accessor, in which only some `rows` of the vertices move.

        glTF lets a sparse accessor leave out the zeros that it starts from, but Godot 3 then
        reads another view in their place. So they are written, once for all the targets.
        """
        if count not in self._still:
            view = self._add_view(np.zeros((count, 3), "<f4"), byteStride=12, target=_VERTEX_DATA)
            still = {"bufferView": view, "count": count, "type": "VEC3", "componentType": _FLOAT}
            self._still[count] = self._add_accessor(still | {"min": [0] * 3, "max": [0] * 3})
        if not len(rows):
            return self._still[count]
        kind = _UNSIGNED_SHORT if count < 2**16 else _UNSIGNED_INT
        indices = {"bufferView": self._add_view(rows.astype(_TYPES[kind])), "componentType": kind}
        values = {"bufferView": self._add_view(moves.astype("<f4"))}
        axes, start = np.ascontiguousarray(moves.T), np.inf if len(rows) == count else 0
        return self._add_accessor(
            self._accessors[self._still[count]]
            | {
                "min": axes.min(1, initial=start).tolist(),
                "max": axes.max(1, initial=-start).tolist(),
            }
            | {"sparse": {"count": len(rows), "indices": indices, "values": values}}
        )

    def to_bytes(self) -> bytes:
        """The file, without the data that nothing points at any more. It may be called once."""
        document, binary = self.document, bytearray()
        document["accessors"] = [self._accessors[n] for n in _renumber(self._accessor_uses())]
        document["bufferViews"] = []
        for number in _renumber(self._view_uses()):
            place = {"buffer": 0, "byteOffset": len(binary), "byteLength": len(self._data[number])}
            document["bufferViews"].append(self._views[number] | place)
            binary += self._data[number]
            binary += bytes(-len(binary) % 4)
        document["buffers"] = [{"byteLength": len(binary)}] if binary else []
        filled = {name: value for name, value in document.items() if value != []}
        text = json.dumps(filled, separators=(",", ":")).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(binary))]
        parts = [p for kind, d in chunks if d for p in (struct.pack("<I4s", len(d), kind), d)]
        return b"".join([struct.pack("<4sII", b"glTF", 2, 12 + sum(map(len, parts))), *parts])

    def _add(self, values: NDArray[Any], bounded: bool = False) -> int:
        values = values.astype("<f4")
        kind = next(name for name, width in _WIDTHS.items() if width == values.shape[1])
        accessor = {"bufferView": self._add_view(values), "count": len(values), "type": kind}
        if bounded:
            accessor |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self._add_accessor(accessor | {"componentType": _FLOAT})

    def _add_accessor(self, accessor: dict[str, Any]) -> int:
        self._accessors.append(accessor)
        return len(self._accessors) - 1

    def _add_view(self, values: NDArray[Any], **about: int) -> int:
        self._views.append(about)
        self._data.append(memoryview(values.tobytes()))
        return len(self._views) - 1

    def _accessor_uses(self) -> Iterator[tuple[Any, str]]:
        document = self.document
        for primitive in (p for mesh in document.get("meshes", ()) for p in mesh["primitives"]):
            for table in (primitive["attributes"], *primitive.get("targets", ())):
                yield from ((table, name) for name in table)
            yield primitive, "indices"
        yield from ((skin, "inverseBindMatrices") for skin in document.get("skins", ()))
        for sampler in (s for each in document.get("animations", ()) for s in each["samplers"]):
            yield from ((sampler, "input"), (sampler, "output"))

    def _view_uses(self) -> Iterator[tuple[Any, str]]:
        for holder in (*self.document["accessors"], *self.document.get("images", ())):
            parts = (holder["sparse"][n] for n in ("indices", "values") if "sparse" in holder)
            yield from ((each, "bufferView") for each in (holder, *parts))


def _renumber(uses: Iterable[tuple[Any, str]]) -> list[int]:
    """Number what is used from 0 up. Returns the old number of each."""
    numbers: dict[int, int] = {}
    for holder, name in uses:
        if name in holder:
            holder[name] = numbers.setdefault(holder[name], len(numbers))
    return list(numbers)
