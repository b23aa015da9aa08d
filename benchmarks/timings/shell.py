"""Running the command line, which always starts cold."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from .bench import Bench
from .clocks import Cost, cost

_MAKE_SCENE = """
import sys, bpy, lipwright
lipwright.register()
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.render.fps = 30
from lipwright.demo.stage import add_rigged_head
add_rigged_head(bpy.context.scene)
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
"""


def python(*arguments: object) -> None:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def lipwright(*arguments: object) -> Cost:
    return cost(partial(python, "-m", "lipwright", *arguments), own_memory=False)


def head_scene(bench: Bench) -> Path:
    if not (path := bench.folder / "head.blend").exists():
        python("-c", _MAKE_SCENE, path)
    return path
