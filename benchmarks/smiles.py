"""Whether lips seal under a keyed smile, on third-party heads. It needs bpy.

python benchmarks/smiles.py SPEECH SHARED_FOLDER
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import lipwright
from lipwright.motion.performance import Performance
from lipwright.motion.sampling import sample
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER

sys.path += [str(Path(__file__).resolve().parents[1] / each) for each in ("tests", "tests/blender")]
FPS = 30
SMILE, TEETH = ("mouthSmile",), ("mouthUpperUp", "mouthLowerDown")


def key_shapes(mesh: Any, names: tuple[str, ...]) -> None:
    for block in mesh.data.shape_keys.key_blocks:
        if any(name.lower() in block.name.lower() for name in names):
            block.value = 1
            block.keyframe_insert("value", frame=1)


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

    heard = finish(WORKER.perform(Path(sys.argv[1]).absolute(), Settings()))
    print("| pbm_shut (the gap of the smile alone) | No smile | Smile | With teeth |")
    for name in ("ICT", "MakeHuman", "Rocketbox keys"):
        make = partial(CAST[name], Path(sys.argv[2]))
        cells = [shut_under(make, names, heard) for names in ((), SMILE, SMILE + TEETH)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
