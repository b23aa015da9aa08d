"""Linked and instanced characters, and giving them data of their own that can hold keys."""

from typing import Any

import bpy

from ...errors import LipwrightError
from .members import members


def check_not_linked(obj: bpy.types.Object) -> None:
    if obj.library or obj.instance_collection:
        raise _not_editable(obj)


def check_editable(owner: bpy.types.ID, root: bpy.types.Object) -> None:
    if _is_locked(owner):
        if needs_overrides(root):
            raise _not_editable(root)
        raise LipwrightError(
            f'"{root.name}" is moved by "{owner.name}", which is linked, so keys on it would be '
            "lost. Make that local, or override it in the Outliner."
        )


def needs_overrides(root: bpy.types.Object) -> bool:
    """Whether any part is locked that a face is likely to be keyed on."""
    locked = _is_locked(root) or any(map(_is_locked, _keyed_meshes(root)))
    return bool(root.instance_collection or locked)


def shared_with(root: bpy.types.Object, others: list[bpy.types.Object]) -> set[bpy.types.Mesh]:
    """The editable meshes with shape keys that `root` has in common with other characters."""
    shared = (
        {mesh for mesh in _keyed_meshes(root) if mesh.users > 1 and not mesh.library}
        if others
        else set()
    )
    return shared and shared & {mesh for other in others for mesh in _keyed_meshes(other)}


def override(scene: bpy.types.Scene, obj: bpy.types.Object) -> list[bpy.types.Object]:
    """Make the library overrides that `obj` lacks. Returns the objects that now stand for it."""
    if collection := obj.instance_collection:
        return _override_instance(scene, obj, collection)
    if not obj.library:
        return [obj]
    # The whole of what was linked is overridden, and takes its place.
    root = obj
    while root.parent:
        root = root.parent
    for holder in (scene.collection, *scene.collection.children_recursive):
        for linked in holder.children if holder.is_editable else ():
            if linked.library and obj in linked.all_objects[:]:
                made = _override(scene, linked).all_objects[:]
                holder.children.unlink(linked)
                return [each for each in made if _reference(each) == obj]
    _override(scene, root)
    overridden = {_reference(each): each for each in scene.objects}
    for holder in (scene.collection, *scene.collection.children_recursive):
        for replaced in [each for each in holder.objects if each in overridden]:
            holder.objects.unlink(replaced)
    return [overridden[obj]]


def unlock(root: bpy.types.Object, others: list[bpy.types.Object]) -> None:
    """Give a character editable objects and meshes, which it does not share with `others`."""
    shared, copies = shared_with(root, others), {}
    for part in members(root):
        data: Any = part.data
        if part.library:
            continue
        if data in shared or (getattr(data, "shape_keys", None) and data.library):
            if data not in copies:
                copies[data] = data.override_create() if data.library else data.copy()
            part.data = copies[data]
        for each in (part, part.data):
            if each and each.override_library:
                each.override_library.is_system_override = False


def _override_instance(
    scene: bpy.types.Scene, empty: bpy.types.Object, collection: bpy.types.Collection
) -> list[bpy.types.Object]:
    """The empty lives on as the parent of the objects, so that they stay where it put them."""
    if not collection.library:
        raise LipwrightError(
            f'"{empty.name}" is an instance, which cannot have keys of its own. Use Object > '
            "Apply > Make Instances Real, or choose the character in the collection itself."
        )
    made = _override(scene, collection)
    offset = collection.instance_offset
    empty.instance_collection, empty.instance_type = None, "NONE"
    for obj in made.all_objects:
        if obj.parent is None and not obj.library:
            obj.parent = empty
            obj.matrix_parent_inverse.translation = -offset
    return list(made.all_objects)


def _override(scene: bpy.types.Scene, linked: bpy.types.ID) -> Any:
    made = linked.override_hierarchy_create(scene, scene.view_layers[0], do_fully_editable=True)
    if made is None:
        raise LipwrightError(f'"{linked.name}" cannot be overridden. Append it instead.')
    return made


def _reference(obj: bpy.types.Object) -> Any:
    return obj.override_library and obj.override_library.reference


def _keyed_meshes(root: bpy.types.Object) -> list[Any]:
    datas = (each.data for each in members(root))
    return [data for data in datas if getattr(data, "shape_keys", None)]


def _is_locked(data: Any) -> bool:
    """Keys on such data play until the file is opened again, and then they are gone."""
    if isinstance(data, bpy.types.Key):
        data = data.user
    return not data.is_editable or bool(
        data.override_library and data.override_library.is_system_override
    )


def _not_editable(obj: bpy.types.Object) -> LipwrightError:
    return LipwrightError(
        f'"{obj.name}" is linked, so keys on it would be lost. Click Make Editable.'
    )
