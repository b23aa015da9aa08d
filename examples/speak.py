"""Make the open scene's character speak a line, and save the shot.

blender --background hero.blend --python speak.py -- line.wav shot.blend
"""

import importlib
import sys
from pathlib import Path

import bpy

# An extension's name depends on its repository. Installed by pip, it is plain `lipwright`.
addons = (addon.module for addon in bpy.context.preferences.addons)
name = next((each for each in addons if each.endswith(".lipwright")), "lipwright")
importlib.import_module(name).register()
api = importlib.import_module(f"{name}.api")

sound, out = map(Path, sys.argv[sys.argv.index("--") + 1 :])
scene = bpy.context.scene
character = api.only_character(scene, None)
settings, keying = api.Settings(style_strength=1.3), api.Keying(keys="on-twos")
for notice in api.speak_file(scene, character, sound, scene.frame_start, settings, keying):
    print(notice)
api.save_scene(out)
