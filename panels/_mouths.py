"""The pictures of the mouth, as icons for the sidebar and as a texture for the timeline."""

from typing import Any

import bpy.utils.previews
import gpu

_ICON_PIXELS = 32
_icons: list[Any] = []
_textures: dict[int, Any] = {}


def icon_of(name: str) -> int:
    """The icon for a phone or an event."""
    from ..motion import mouth_pictures

    if not _icons:
        _icons.append(bpy.utils.previews.new())
        for key, picture in enumerate(mouth_pictures.pictures(_ICON_PIXELS)):
            premultiplied = picture.copy()
            premultiplied[..., :3] *= picture[..., 3:]
            preview = _icons[0].new(str(key))
            preview.icon_size = _ICON_PIXELS, _ICON_PIXELS
            preview.icon_pixels_float.foreach_set(premultiplied.ravel())
    return int(_icons[0][str(mouth_pictures.PICTURE_OF[name])].icon_id)


def texture(pixels: int) -> Any:
    """A texture of all the pictures at this size, the first at the bottom."""
    from ..motion import mouth_pictures

    if pixels not in _textures:
        pictures = mouth_pictures.pictures(pixels)
        values: Any = pictures.ravel()
        data = gpu.types.Buffer("FLOAT", len(values), values)
        size = pixels, pixels * len(pictures)
        _textures[pixels] = gpu.types.GPUTexture(size, format="RGBA16F", data=data)
    return _textures[pixels]


def release() -> None:
    _textures.clear()
    while _icons:
        bpy.utils.previews.remove(_icons.pop())
