"""Lay lines one after another, each spoken by the character named before it.

blender --background set.blend --python conversation.py -- shot.blend Ada a.wav Bo b.wav Ada c.wav
"""

import sys
from pathlib import Path

import bpy

PAUSE_FRAMES = 6

out, *turns = sys.argv[sys.argv.index("--") + 1 :]
scene = bpy.context.scene
frame = scene.frame_end = scene.frame_start  # The scene grows to hold each line.
for name, sound in zip(turns[::2], turns[1::2], strict=True):
    # Operators need no import: they work wherever the add-on is enabled.
    bpy.ops.lipwright.generate(object=name, filepath=str(Path(sound).absolute()), start_frame=frame)
    frame = scene.frame_end + PAUSE_FRAMES
bpy.ops.wm.save_as_mainfile(filepath=str(Path(out).absolute()))
