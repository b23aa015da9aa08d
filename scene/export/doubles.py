"""Copies of objects in a scene of their own, which an export may change as it likes."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy

from ..characters.controls import Property, restoring
from ..characters.members import has_keys
from ..fcurves.actions import places
from ..strips.sound import stretch


class Doubles(NamedTuple):
    scene: Any
    of: dict[Any, Any]
    """The copy of each object, and of each keyed mesh, set of shape keys and armature."""

    @property
    def objects(self) -> list[Any]:
        """The copied objects, with those that are not in the scene, and only drive the others."""
        return [each for each in self.of.values() if isinstance(each, bpy.types.Object)]


def rendered(scene: Any) -> list[Any]:
    """The objects that a render would show."""

    def walk(layer: Any) -> Iterator[Any]:
        if not (layer.exclude or layer.collection.hide_render):
            yield from (obj for obj in layer.collection.objects if not obj.hide_render)
            yield from (obj for child in layer.children for obj in walk(child))

    layers = (each.layer_collection for each in scene.view_layers if each.use)
    return list(dict.fromkeys(obj for layer in layers for obj in walk(layer)))


@contextmanager
def doubled(scene: Any, shown: Sequence[Any], others: Sequence[Any] = ()) -> Iterator[Doubles]:
    """A scene of the `shown` objects, made the current one. The `others` may drive them.

    The copies bear the originals' names while they last, since exporters write those.
    """
    shown, before = _with_carriers(shown), _everything()
    context: Any = bpy.context
    window = context.window or context.window_manager.windows[0]
    former = window.scene, window.view_layer
    names: dict[Any, str] = {}
    with context.temp_override(window=window), restoring(_unkeyed(scene)):
        doubles = Doubles(_like(scene), {})
        try:
            for obj in dict.fromkeys((*shown, *others)):
                _copy(obj, doubles.of)
            for original, copy in doubles.of.items():
                _repoint(copy, doubles.of)
                if not isinstance(original, bpy.types.Key):
                    name = original.name
                    if not original.library:
                        names[original], original.name = name, uuid.uuid4().hex
                    copy.name = name
            for obj in shown:
                doubles.scene.collection.objects.link(doubles.of[obj])
            # The glTF exporter goes by the window's scene, and the FBX exporter by the context's.
            window.scene = doubles.scene
            with context.temp_override(scene=window.scene, view_layer=window.view_layer):
                yield doubles
        finally:
            # Showing the scene again calls its handlers, so all must be in order by then.
            bpy.data.batch_remove(list(_everything() - before))
            for original, name in names.items():
                original.name = name
            window.scene, window.view_layer = former
            bpy.data.scenes.remove(doubles.scene)


def _everything() -> set[Any]:
    """All the data of the kinds that copying and the exporters make."""
    kinds = ("objects", "meshes", "shape_keys", "armatures", "actions")
    return {each for kind in kinds for each in getattr(bpy.data, kind)}


def _unkeyed(scene: Any) -> list[Property]:
    """What has been posed and not keyed yet, which Blender forgets when it shows another scene."""
    keys = (obj.data.shape_keys for obj in scene.objects if has_keys(obj))
    return [
        found
        for owner in (*scene.objects, *keys)
        for place in places(owner)
        for address, curve in place.curves().items()
        if (found := Property.at(owner, *address))
        and abs(found.value - curve.evaluate(scene.frame_current)) > 1e-6
    ]


def _with_carriers(objects: Iterable[Any]) -> list[Any]:
    """An object is exported only with its parents and its armature."""
    found, known = list(objects), set(objects)
    for obj in found:
        armatures = (each.object for each in obj.modifiers if each.type == "ARMATURE")
        for carrier in (obj.parent, *armatures):
            if carrier and carrier not in known:
                found.append(carrier)
                known.add(carrier)
    return found


def _like(scene: Any) -> Any:
    """Its frames are those of the keys, so it plays at the same speed without Time Stretching."""
    made: Any = bpy.data.scenes.new("Lipwright Export")
    scale = stretch(scene)
    made.render.fps, made.render.fps_base = scene.render.fps, scene.render.fps_base / scale
    made.frame_start, made.frame_end = (
        round(scale * n) for n in (scene.frame_start, scene.frame_end)
    )
    for name in ("system", "scale_length"):
        setattr(made.unit_settings, name, getattr(scene.unit_settings, name))
    return made


def _copy(obj: Any, copies: dict[Any, Any]) -> None:
    if obj.mode == "EDIT":
        obj.update_from_editmode()
    copy = copies[obj] = _own_copy(obj)
    copy.hide_viewport = False
    if has_keys(obj) or obj.type == "ARMATURE":
        copy.data = _own_copy(obj.data)
        copies.setdefault(obj.data, copy.data)
    if has_keys(obj):
        copies.setdefault(obj.data.shape_keys, copy.data.shape_keys)


def _own_copy(block: Any) -> Any:
    """The copy of an override is another override, whose mesh would ignore what is written."""
    copy = block.copy()
    return copy.make_local(clear_liboverride=True) if copy.override_library else copy


def _repoint(copy: Any, copies: dict[Any, Any]) -> None:
    """Make it follow the other copies, where the original follows the originals."""
    drivers = copy.animation_data.drivers if copy.animation_data else ()
    holders = [t for each in drivers for v in each.driver.variables for t in v.targets]
    if isinstance(copy, bpy.types.Object):
        if copy.parent in copies:
            # Setting the parent resets these.
            names = ("parent_type", "parent_bone", "matrix_parent_inverse")
            kept = copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse.copy()
            copy.parent = copies[copy.parent]
            for name, value in zip(names, kept, strict=True):
                setattr(copy, name, value)
        posed: Any = (copy, *(copy.pose.bones if copy.pose else ()))
        constraints = [each for part in posed for each in part.constraints]
        holders += [*copy.modifiers, *constraints]
        holders += [each for held in constraints for each in getattr(held, "targets", ())]
    for holder in holders:
        for name in ("id", "object", "target", "pole_target", "space_object", "mirror_object"):
            if isinstance(found := getattr(holder, name, None), bpy.types.ID) and found in copies:
                _point(holder, name, copies[found])


def _point(holder: Any, name: str, target: Any) -> None:
    """A hook forgets where it was set when it is given another object."""
    inverse = holder.matrix_inverse.copy() if isinstance(holder, bpy.types.HookModifier) else None
    setattr(holder, name, target)
    if inverse:
        holder.matrix_inverse = inverse
