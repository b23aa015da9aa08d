"""A scene rendered as an MP4 with its sound."""

from pathlib import Path
from typing import Any

import bpy

from .files import check_room, writing


def write_mp4(scene: Any, path: Path) -> None:
    """Render a movie with the scene's own camera, engine and frames."""
    render = scene.render
    if hasattr(render.image_settings, "media_type"):
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format = "FFMPEG"
    render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.audio_codec = "MPEG4", "H264", "AAC"
    render.ffmpeg.constant_rate_factor, render.ffmpeg.use_autosplit = "HIGH", False
    # H.264 holds only even sizes.
    render.resolution_x, render.resolution_y = (
        2 * max(2, round(pixels * render.resolution_percentage / 200))
        for pixels in (render.resolution_x, render.resolution_y)
    )
    render.resolution_percentage, scene.frame_step = 100, 1
    # Blender reads braces in a path as a variable.
    has_variables = bpy.app.version >= (4, 5)
    render.filepath = (
        str(path).replace("{", "{{").replace("}", "}}") if has_variables else str(path)
    )
    with writing(path):
        bpy.ops.render.render(animation=True, scene=scene.name)
    check_room(path)
