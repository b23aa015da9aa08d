"""Changing a mesh's faces: cutting the lips apart, adding the bag, and deleting an old mouth.

It is done in a BMesh, which carries UVs, weights, colours and shape keys over to new vertices.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bmesh
import numpy as np
from mathutils import Vector

from ...mouths.inside import INNER_LIP, LINING, Bag
from ...mouths.parting import SIDE, Cut
from ...mouths.surface import Mask
from ...rigs.mouth import Points
from .colours import read
from .parts import material
from .record import ADDED, keep_original

_BINDING, _NORMALS = "lipwright_binding", "lipwright_normals"

Bagging = Callable[[Points, Points], Bag]
"""Given the rim's places and sides, a Bag whose points are offsets from the rim."""


def delete(obj: Any, vertices: Mask) -> None:
    with _editing(obj) as edit:
        doomed = [edit.verts[n] for n in np.flatnonzero(vertices).tolist()]
        bmesh.ops.delete(edit, geom=doomed, context="VERTS")


def open_mouth(
    obj: Any, binding: Points, cut: Cut | None, is_rim: Mask, is_lining: Mask, bagging: Bagging
) -> Points:
    """Returns the binding of the vertices that the mesh then has."""
    mesh = obj.data
    with _editing(obj, binding) as edit:
        bound = edit.verts.layers.float_vector[_BINDING]
        added = edit.verts.layers.int[ADDED]
        if not mesh.materials:
            mesh.materials.append(None)
        mesh.materials.append(material(LINING))
        slot = len(mesh.materials) - 1
        lining = {edit.verts[n] for n in np.flatnonzero(is_lining).tolist()}
        for face in {face for vertex in lining for face in vertex.link_faces}:
            if lining.issuperset(face.verts):
                face.material_index = slot
        rim = [edit.verts[n] for n in np.flatnonzero(is_rim).tolist()]
        if cut:
            rim = _cut(edit, cut, bound)
            for vertex in rim:
                vertex[added] = 1
        if rim:
            mesh.materials.append(material(INNER_LIP))
            _add_bag(edit, rim, bagging, slot)
    layer = mesh.attributes[_BINDING]
    binding = read(layer.data, "vector", 3).astype(float)
    mesh.attributes.remove(layer)
    return binding


@contextmanager
def _editing(obj: Any, binding: Points | None = None) -> Iterator[Any]:
    """The shading stays as it was, where new edges would have changed it."""
    mesh = obj.data
    keep_original(obj)
    keeps_normals = mesh.has_custom_normals or (
        mesh.normals_domain != "FACE" and all(m.type != "SUBSURF" for m in obj.modifiers)
    )
    if keeps_normals:
        normals = read(mesh.corner_normals, "vector", 3).ravel()
        mesh.attributes.new(_NORMALS, "FLOAT_VECTOR", "CORNER").data.foreach_set("vector", normals)
    if binding is not None:
        layer = mesh.attributes.new(_BINDING, "FLOAT_VECTOR", "POINT")
        layer.data.foreach_set("vector", binding.astype(np.float32).ravel())
        mesh.attributes.new(ADDED, "INT", "POINT")
    edit = bmesh.new()
    try:
        edit.from_mesh(mesh)
        if binding is not None and any(m.type == "SUBSURF" for m in obj.modifiers):
            creases = edit.edges.layers.float
            creases.get("crease_edge") or creases.new("crease_edge")
        edit.verts.ensure_lookup_table()
        edit.edges.ensure_lookup_table()
        yield edit
        edit.to_mesh(mesh)
    finally:
        edit.free()
    if keeps_normals:
        normals = read(mesh.attributes[_NORMALS].data, "vector", 3)
        mesh.attributes.remove(mesh.attributes[_NORMALS])
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        mesh.normals_split_custom_set(normals / lengths.clip(1e-9))
    mesh.update()


def _cut(edit: Any, cut: Cut, bound: Any) -> list[Any]:
    """Returns the vertices of both lips' rims, with their sides set."""
    seam = [edit.verts[n] for n in cut.vertices.tolist()]
    crossed = [edit.edges[n] for n in cut.edges.tolist()]
    for edge, share in zip(crossed, cut.shares.tolist(), strict=True):
        seam.append(bmesh.utils.edge_split(edge, edge.verts[0], share)[1])
    for vertex in seam:
        vertex[bound][SIDE] = 0
    on = set(seam)
    for face in dict.fromkeys(face for vertex in seam for face in vertex.link_faces):
        ends = [vertex for vertex in face.verts if vertex in on]
        levels = [vertex[bound][SIDE] for vertex in face.verts]
        if len(ends) < 2 or not min(levels) < 0 < max(levels):
            continue
        if len(ends) == 2 and not edit.edges.get(ends):
            bmesh.utils.face_split(face, *ends)  # An operator would pass over the whole mesh.
        else:
            bmesh.ops.connect_verts(edit, verts=ends)
    edges = [e for e in dict.fromkeys(e for v in seam for e in v.link_edges) if on >= set(e.verts)]
    faces = list(dict.fromkeys(face for vertex in seam for face in vertex.link_faces))
    sides = {face: 1 if sum(v[bound][SIDE] for v in face.verts) > 0 else -1 for face in faces}
    # An edge between two faces of one lip is no part of the seam.
    edges = [e for e in edges if e.is_boundary or len({sides[f] for f in e.link_faces}) == 2]
    places = {vertex.co[:] for edge in edges for vertex in edge.verts}
    bmesh.ops.split_edges(edit, edges=edges)
    rim = list(dict.fromkeys(v for face in faces for v in face.verts if v.co[:] in places))
    for vertex in dict.fromkeys([*rim, *filter(lambda each: each.is_valid, seam)]):
        own = {sides.get(face, 0) for face in vertex.link_faces}
        vertex[bound][SIDE] = sum(own)
    return rim


def _add_bag(edit: Any, rim: list[Any], bagging: Bagging, slot: int) -> None:
    layers = edit.verts.layers
    bound, added = layers.float_vector[_BINDING], layers.int[ADDED]
    normals = edit.loops.layers.float_vector.get(_NORMALS)
    crease = edit.edges.layers.float.get("crease_edge")
    on = set(rim)
    edges = dict.fromkeys(
        e for v in rim for e in v.link_edges if e.is_boundary and on >= set(e.verts)
    )
    bag = bagging(np.array([v.co for v in rim]), np.array([v[bound][SIDE] for v in rim]))
    rings = [dict(zip(rim, rim, strict=True))]
    for offsets, bindings in zip(*bag, strict=True):
        rings.append({})
        for vertex, offset, binding in zip(rim, map(Vector, offsets), bindings, strict=True):
            new = rings[-1][vertex] = edit.verts.new(vertex.co, vertex)
            new.co = vertex.co + offset
            for key in layers.shape.values():
                new[key] = vertex[key] + offset
            new[bound], new[added] = binding, 2
    for edge in edges:
        loop = edge.link_loops[0]
        start, end = loop, loop.link_loop_next
        edge.smooth = False
        if crease is not None:
            edge[crease] = 1
        for n in range(len(rings) - 1):
            corners = [(n, end), (n, start), (n + 1, start), (n + 1, end)]
            face = edit.faces.new([rings[ring][each.vert] for ring, each in corners], loop.face)
            face.material_index = slot if n else slot + 1
            for corner, (_, old) in enumerate(corners):
                face.loops[corner].copy_from(old)  # This invalidates the loop's Python object.
                if normals is not None:
                    face.loops[corner][normals] = (0, 0, 0)
    for ring in rings[1:]:
        for vertex in ring.values():
            if not vertex.link_faces:
                edit.verts.remove(vertex)
