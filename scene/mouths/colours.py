"""The base colour at places on a mesh, from its materials, textures and colour attributes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rigs.mouth import Indices, Points

_MOST_TEXELS = 2048
_COLOUR_INPUTS = ("Base Color", "Color", "Lit Color", "MainTexture", "Surface", "Shader")


def read(items: Any, name: str, size: int = 1, kind: Any = np.float32) -> NDArray[Any]:
    """(items, size) one property of everything in a collection."""
    flat = np.empty(size * len(items), kind)
    items.foreach_get(name, flat)
    return flat.reshape(-1, size)


def slots_of(mesh: Any, triangles: Indices) -> Indices:
    """The material slot of each of these loop triangles."""
    if (layer := mesh.attributes.get("material_index")) is None:
        return np.zeros_like(triangles)
    faces = read(mesh.loop_triangle_polygons, "value", 1, np.int32)[triangles, 0]
    return read(layer.data, "value", 1, np.int32)[faces, 0]


def attribute_at(mesh: Any, layer: Any, loops: Indices, shares: Points) -> Points:
    """A UV map or a colour attribute, at these shares of triangles with these loops."""
    values = read(layer.data, *(("vector", 2) if layer.data_type == "FLOAT2" else ("color", 4)))
    if layer.domain == "POINT":
        loops = read(mesh.loops, "vertex_index", 1, np.int32)[loops, 0]
    return (values[loops] * shares[..., None]).sum(axis=1)


class Palette:
    """Reads the colours of meshes, and remembers the images that it has read."""

    def __init__(self) -> None:
        self._texels: dict[str, NDArray[np.float32]] = {}

    def colours(
        self, obj: Any, mesh: Any, faces: Indices, loops: Indices, shares: Points
    ) -> Points:
        """sRGB, at these shares of these loop triangles."""
        colours = np.full((len(faces), 3), 0.8)
        slots = slots_of(mesh, faces)
        for slot in np.unique(slots).tolist():
            own = slots == slot
            material = obj.material_slots[slot].material if slot < len(obj.material_slots) else None
            image, is_tinted, colour = _sources(material)
            colours[own] = _srgb(np.array(colour[:3]))
            if image and mesh.uv_layers:
                layer = next((m for m in mesh.uv_layers if m.active_render), mesh.uv_layers[0])
                uvs = attribute_at(mesh, mesh.attributes[layer.name], loops[own], shares[own])
                texels = self._read(image)
                row, column = (uvs[:, ::-1] % 1 * 0.9999 * texels.shape[:2]).astype(int).T
                colours[own] = texels[row, column]
            elif is_tinted and mesh.color_attributes:
                layer = mesh.color_attributes[max(mesh.color_attributes.render_color_index, 0)]
                colours[own] = _srgb(attribute_at(mesh, layer, loops[own], shares[own])[:, :3])
        return colours

    def _read(self, image: Any) -> NDArray[np.float32]:
        if image.name not in self._texels:
            width, height = image.size
            flat = np.empty(width * height * image.channels, np.float32)
            image.pixels.foreach_get(flat)
            every = (max(width, height) - 1) // _MOST_TEXELS + 1
            texels = flat.reshape(height, width, -1)[::every, ::every, :3]
            self._texels[image.name] = _srgb(texels) if image.is_float else texels.copy()
        return self._texels[image.name]


def _sources(material: Any) -> tuple[Any, bool, Any]:
    """What feeds its colour: an image, whether a colour attribute does, and a plain colour."""
    if material is None:
        return None, True, (0.8, 0.8, 0.8)
    nodes = material.node_tree.nodes if material.node_tree else ()
    queue = [node for node in nodes if node.type == "OUTPUT_MATERIAL"]
    image, is_tinted, colour = None, False, None
    for node in queue:
        if node.type == "TEX_IMAGE" and node.image and node.image.size[0]:
            image = image or node.image
        is_tinted |= node.type in ("VERTEX_COLOR", "ATTRIBUTE")
        named = [each for each in node.inputs if each.name in _COLOUR_INPUTS]
        for each in named or node.inputs:
            queue += [link.from_node for link in each.links if link.from_node not in queue]
            if named and each.type == "RGBA" and not each.links:
                colour = colour or tuple(each.default_value)
    return image, is_tinted, colour or material.diffuse_color


def _srgb(linear: NDArray[Any]) -> NDArray[Any]:
    return linear.clip(0, 1) ** (1 / 2.2)
