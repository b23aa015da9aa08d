"""Key reduction on the demo head. Run it where bpy is installed.

python benchmarks/keys.py SPEECH...
"""

import sys
from pathlib import Path

import bpy
import numpy as np

import lipwright
from lipwright import api
from lipwright.demo.head import add_head
from lipwright.options.keying import Keying
from lipwright.scene.fcurves.actions import find_place

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "blender"))
from stage import gaps_mm

FPS = 30
MOST_FRAMES_COMPARED = 2000


def mouth_keys(head: bpy.types.Object) -> int:
    curves = find_place(head.data.shape_keys).curves().values()
    return sum(len(c.keyframe_points) for c in curves if c.group.name in ("Jaw", "Lips"))


def measure(sound: Path) -> str:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = FPS, 1
    head = add_head(scene)
    api.speak_file(scene, head, sound, 1, keying=Keying(keys="every-frame"))
    frames = range(1, min(scene.frame_end, MOST_FRAMES_COMPARED))
    dense, dense_keys = gaps_mm(head, frames), mouth_keys(head)
    api.rekey(scene, head, keying=Keying())
    error_mm, share = np.abs(gaps_mm(head, frames) - dense).max(), mouth_keys(head) / dense_keys
    figures = f"{scene.frame_end / FPS:.0f} s | {share:.0%} | {error_mm:.2f} mm"
    return f"| {sound.name} | {figures} |"


if __name__ == "__main__":
    lipwright.register()
    print("| Sound | Length | Mouth keys kept | Worst lip error |")
    for name in sys.argv[1:]:
        print(measure(Path(name)), flush=True)
