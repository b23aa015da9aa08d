"""A scene as binary glTF. Blender bakes one animation, which is then cut into the clips."""

import json
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...motion.performance import Floats
from ..strips.sound import fps
from .clips import Clip

_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_FLOAT = 5126
_STILL = 1e-5


class _Track(NamedTuple):
    target: Any
    kind: str
    frames: Floats
    values: Floats
    """A row for each of the `frames`."""


def write_glb(scene: Any, path: Path, clips: Sequence[Clip] = ()) -> None:
    """A clip starts at time 0. With none there is one animation, whose time 0 is frame 0."""
    rate = fps(scene)
    scene.render.fps_base = 1  # The exporter multiplies by it where it should divide.
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        use_renderable=not clips,
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
    )
    file = _Glb(path.read_bytes())
    tracks = file.take_tracks(scene.frame_start, scene.render.fps)
    if clips:  # A clip leaves the rest of the body to the game's other animations.
        moving = [each for each in tracks if np.ptp(each.values, axis=0).max() > _STILL]
        tracks = moving or tracks[:1]
    for clip in clips or [Clip(scene.name, scene.frame_start, scene.frame_end)] if tracks else ():
        frames = np.arange(clip.first, clip.last + 1)
        file.add_animation(clip.name, tracks, frames, (frames - clip.first * bool(clips)) / rate)
    path.write_bytes(file.to_bytes())


class _Glb:
    def __init__(self, data: bytes) -> None:
        (length,) = struct.unpack_from("<I", data, 12)
        self._document = json.loads(data[20 : 20 + length])
        self._binary = bytearray(data[28 + length :])

    def take_tracks(self, first_frame: int, rate: int) -> list[_Track]:
        """Remove the animation, and return it."""
        tracks, used = [], set()
        for animation in self._document.pop("animations", ()):
            for channel in animation["channels"]:
                sampler = animation["samplers"][channel["sampler"]]
                used |= {sampler["input"], sampler["output"]}
                times, values = self._read(sampler["input"]), self._read(sampler["output"])
                kind = self._document["accessors"][sampler["output"]]["type"]
                frames = np.rint(first_frame + (times - times[0]) * rate)
                tracks.append(
                    _Track(channel["target"], kind, frames, values.reshape(len(times), -1))
                )
        # Blender writes the animation last, so nothing else has to be numbered afresh.
        accessors, views = (self._document.get(name, []) for name in ("accessors", "bufferViews"))
        while len(accessors) - 1 in used and accessors[-1]["bufferView"] == len(views) - 1:
            del accessors[-1], self._binary[views.pop().get("byteOffset", 0) :]
        return tracks

    def add_animation(self, name: str, tracks: list[_Track], frames: Any, seconds: Any) -> None:
        times = np.float32(seconds)
        clock = self._write(times, "SCALAR", min=[float(times.min())], max=[float(times.max())])
        samplers = []
        for track in tracks:
            rows = np.searchsorted(track.frames, frames, side="right") - 1
            samplers.append({"input": clock, "output": self._write(track.values[rows], track.kind)})
        channels = [{"sampler": n, "target": track.target} for n, track in enumerate(tracks)]
        animation = {"name": name, "channels": channels, "samplers": samplers}
        self._document.setdefault("animations", []).append(animation)

    def to_bytes(self) -> bytes:
        self._document["buffers"] = [{"byteLength": len(self._binary)}]
        text = json.dumps(self._document, separators=(",", ":")).encode()
        chunks = ((b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self._binary)))
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def _read(self, number: int) -> Floats:
        accessor = self._document["accessors"][number]
        view = self._document["bufferViews"][accessor["bufferView"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        size = 4 * accessor["count"] * _WIDTHS[accessor["type"]]
        return np.frombuffer(self._binary[start : start + size], "<f4")

    def _write(self, values: Any, kind: str, **limits: list[float]) -> int:
        accessors, views = self._document["accessors"], self._document["bufferViews"]
        count = values.size // _WIDTHS[kind]
        accessors.append(
            {"bufferView": len(views), "componentType": _FLOAT, "count": count, "type": kind}
            | limits
        )
        views.append({"buffer": 0, "byteOffset": len(self._binary), "byteLength": values.nbytes})
        self._binary += values.tobytes()
        return len(accessors) - 1
