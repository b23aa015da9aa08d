"""Opening a character's file, and reading the names that Blender's importer drops from a VRM."""

import json
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ...errors import LipwrightError
from ..versions import fbx_importers
from .members import has_keys
from .vrm import LONGEST_NAME, VRM_TABLE

_GLTF = (".glb", ".gltf", ".vrm")
_UNNAMED = re.compile(r"target_\d+")


def open_scene(path: Path, run_scripts: bool = False) -> Any:
    """The scene of a .blend, or of a .fbx, .obj, .glb, .gltf or .vrm put into an empty file."""
    suffix = path.suffix.lower()
    if suffix not in (".blend", ".fbx", ".obj", *_GLTF):
        raise LipwrightError(
            f"{path} is not a scene. Give a .blend, .fbx, .obj, .glb or .vrm file."
        )
    if not path.is_file():
        raise LipwrightError(f"There is no file at {path}. Check the path.")
    try:
        if suffix == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=run_scripts)
            return bpy.context.scene
        importers: dict[str, Any] = {".fbx": fbx_importers(), ".obj": [bpy.ops.wm.obj_import]}
        _import(path, *importers.get(suffix, [bpy.ops.import_scene.gltf]))
    except RuntimeError as error:
        raise _unopened(path, str(error).strip().splitlines()[-1]) from error
    if suffix in _GLTF:
        name_shapes(path, list(bpy.data.objects))
    return bpy.context.scene


def _import(path: Path, importer: Any, *others: Any) -> None:
    """Import with the first importer that can. If none can, raise the first one's error."""
    bpy.ops.wm.read_homefile(use_empty=True)
    try:
        if "FINISHED" not in importer(filepath=str(path)) or _is_empty():
            raise RuntimeError("it holds no objects")
    except RuntimeError:
        with suppress(RuntimeError):
            if others:
                return _import(path, *others)
        raise


def _is_empty() -> bool:
    objects: Any = bpy.data.objects
    return all(obj.type == "MESH" and not obj.data.vertices for obj in objects)


def _unopened(path: Path, cause: str) -> LipwrightError:
    if packing := next(
        (name for name in ("meshopt", "Draco") if name.lower() in cause.lower()), ""
    ):
        return LipwrightError(
            f"{path} is compressed with {packing}, which this Blender cannot unpack. Export it "
            f'without compression, or unpack it with "npx @gltf-transform/cli copy IN.glb OUT.glb".'
        )
    return LipwrightError(
        f"Blender {bpy.app.version_string} cannot open {path} ({cause.removeprefix('Error: ')}). "
        "Check that the file is whole, and that it opens in the program that made it."
    )


def name_shapes(path: Path, objects: Sequence[Any]) -> int:
    """Give meshes imported from `path` its names and expressions. Returns how many got some."""
    try:
        document = _read_gltf(path)
        meshes = [_names(mesh) for mesh in document["meshes"]]
        binds = list(_binds(document))
    except (OSError, ValueError, LookupError, TypeError, struct.error) as error:
        raise LipwrightError(f"{path} is not a VRM file. Choose the character's own.") from error
    named = 0
    for mesh in {obj.data for obj in objects if has_keys(obj)}:
        keys = mesh.shape_keys.key_blocks[1:]
        fits = [n for n, (_, names) in enumerate(meshes) if len(names) == len(keys)]
        if len(fits) > 1:
            fits = [n for n in fits if meshes[n][0] in (mesh.name, mesh.name.rpartition(".")[0])]
        if not fits:
            continue
        for key, name in zip(keys, meshes[fits[0]][1], strict=True):
            if name and _UNNAMED.fullmatch(key.name):
                key.name = name
        table: dict[str, dict[str, float]] = {}
        for expression, number, target, weight in binds:
            if number == fits[0] and 0 <= target < len(keys):
                table.setdefault(expression[:LONGEST_NAME], {})[keys[target].name] = weight
        if table:
            mesh[VRM_TABLE] = table
        named += 1
    return named


def _read_gltf(path: Path) -> Any:
    with path.open("rb") as file:
        if path.suffix.lower() == ".gltf":
            return json.load(file)
        (length,) = struct.unpack("<12xI4x", file.read(20))
        return json.loads(file.read(length))


def _names(mesh: dict[str, Any]) -> tuple[str, list[str]]:
    """A glTF mesh's name, and its targets', which UniVRM keeps where Blender does not look."""
    first = mesh["primitives"][0]
    names = first.get("extras", {}).get("targetNames") or mesh.get("extras", {}).get("targetNames")
    return mesh.get("name", ""), names or [""] * len(first.get("targets", ()))


def _binds(document: dict[str, Any]) -> Iterator[tuple[str, int, int, float]]:
    """Each (expression, mesh, target, weight) of VRM 0 or VRM 1."""
    extensions = document.get("extensions", {})
    for group in extensions.get("VRM", {}).get("blendShapeMaster", {}).get("blendShapeGroups", ()):
        preset = group.get("presetName", "unknown")
        for bind in group.get("binds", ()):
            name = group["name"] if preset == "unknown" else preset
            yield name, bind["mesh"], bind["index"], bind["weight"] / 100
    expressions = extensions.get("VRMC_vrm", {}).get("expressions", {})
    for name, each in (expressions.get("custom", {}) | expressions.get("preset", {})).items():
        for bind in each.get("morphTargetBinds", ()):
            yield (
                name,
                document["nodes"][bind["node"]]["mesh"],
                bind["index"],
                float(bind["weight"]),
            )
