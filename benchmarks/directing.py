"""How soon a correction shows, and whether lips seal under a keyed smile. It needs bpy.

    python benchmarks/directing.py SPEECH [SHARED_FOLDER]

With the folder of third-party heads, the smile is measured on those too.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import lipwright
from lipwright.motion.performance import Performance
from lipwright.motion.phones import VOWELS
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER
from lipwright.settings import Settings

sys.path += [str(Path(__file__).resolve().parents[1] / each) for each in ("tests", "tests/blender")]
FPS = 30
SMILE, TEETH = ("mouthSmile",), ("mouthUpperUp", "mouthLowerDown")


def demo_head() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.lipwright.add_demo_head()
    return bpy.data.objects["Demo Head"]


def drawn_mouth() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    return add_drawing(bpy.context.scene, {f"mouth_{cue}": {1: 2} for cue in CUES})


def key_shapes(mesh: Any, names: tuple[str, ...]) -> None:
    for block in mesh.data.shape_keys.key_blocks:
        if any(name.lower() in block.name.lower() for name in names):
            block.value = 1
            block.keyframe_insert("value", frame=1)


def correction_ms(character: Any, performance: Performance) -> str:
    """From the operator's call to the evaluated scene and the phones ready to draw."""
    scene: Any = bpy.context.scene
    scene.render.fps = FPS
    key(character, performance)
    vowels = [each for each in api.phones(scene, character) if each.name in VOWELS]
    seconds = []
    for number, vowel in enumerate(vowels[:: len(vowels) // 20]):
        change = ({"phone": "M"}, {"strength": 1.5}, {"start": vowel.start - 1})[number % 3]
        started = time.perf_counter()
        bpy.ops.lipwright.correct(frame=vowel.middle, **change)
        bpy.context.view_layer.update()
        api.phones(scene, character)
        seconds.append(time.perf_counter() - started)
    return f"{np.median(seconds) * 1000:.0f} ms | {max(seconds) * 1000:.0f} ms"


def shut_under(make: Callable[[], Any], names: tuple[str, ...], performance: Performance) -> str:
    actor, scene = make(), bpy.context.scene
    scene.render.fps = FPS
    key_shapes(actor.mesh, names)
    alone_mm = actor.lips_mm([1])[0, 0]
    key(actor.mesh, performance)
    gaps = np.full(round(performance.seconds * FPS), np.inf)
    closures = np.flatnonzero(sample(performance.closure, np.arange(len(gaps)) / FPS) > 0)
    gaps[closures] = actor.lips_mm((closures + 1).tolist())[0]
    return f"{shut_share(gaps, performance.phones, FPS):.2f} ({alone_mm:.0f} mm)"


if __name__ == "__main__":
    lipwright.register()
    from cast import CAST, key
    from stage import shut_share
    from test_mapping import CUES, add_drawing

    from lipwright import api
    from lipwright.motion.sampling import sample

    heard = finish(WORKER.perform(Path(sys.argv[1]).absolute(), Settings()))
    print(f"| A correction of {heard.seconds:.0f} s | Median | Slowest |")
    print(f"| The demo head | {correction_ms(demo_head(), heard)} |")
    key_shapes(smiling := demo_head(), SMILE)
    print(f"| With a keyed smile | {correction_ms(smiling, heard)} |")
    print(f"| Drawings | {correction_ms(drawn_mouth(), heard)} |", flush=True)
    print("| pbm_shut (the gap of the smile alone) | No smile | Smile | With teeth |")
    for name in ("ICT", "MakeHuman", "Rocketbox keys") if sys.argv[2:] else ():
        make = partial(CAST[name], Path(sys.argv[2]))
        cells = [shut_under(make, names, heard) for names in ((), SMILE, SMILE + TEETH)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
