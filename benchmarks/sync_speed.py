"""Time Check Sync and Shift Mouth in Blender, with a warm worker, and check our own takes.

python benchmarks/sync_speed.py [--minutes N]
"""

import argparse
import tempfile
import time
import wave
from pathlib import Path

import bpy
import numpy as np

import lipwright
from lipwright import api
from lipwright.demo import LINE
from lipwright.demo.head import add_head
from lipwright.inference.audio import read_audio
from lipwright.inference.rates import SAMPLE_RATE
from lipwright.scene.playback import read_animation
from lipwright.settings import OPTIONS, Settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2)
    samples = np.resize(read_audio(LINE), round(parser.parse_args().minutes * 60 * SAMPLE_RATE))
    lipwright.register()
    scene = bpy.context.scene
    head = add_head(scene)
    takes = [Settings(engine=engine) for engine in OPTIONS["engine"].choices]
    for settings in [*takes, Settings(pose_to_pose=True)]:
        api.speak_file(scene, head, LINE, 1, settings)
        report, name = (
            api.check_sync(scene, head),
            "posed" if settings.pose_to_pose else settings.engine,
        )
        print(f"{name}: {report.summary} Match {report.score:.2f}, weak {report.weak}")
        api.remove(scene, head)
    with tempfile.TemporaryDirectory() as folder:
        with wave.open(f"{folder}/long.wav", "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes((samples * 32767).astype("<i2").tobytes())
        for sound in (LINE, Path(folder, "long.wav")):
            scene.frame_end = 1
            api.speak_file(scene, head, sound, 1, Settings())
            print(f"{scene.frame_end} frames:", end="")
            timed("check", api.check_sync, scene, head)
            timed("shift", api.shift_mouth, scene, head, 1)
            timed("read", read_animation, scene, head, 1, scene.frame_end)
            api.rekey(scene, head, keying=api.Keying(output="nla"))
            timed("read through the NLA", read_animation, scene, head, 1, scene.frame_end)
            api.flatten(scene, head)
            api.remove(scene, head)
            print()


def timed(name: str, function: object, *arguments: object) -> None:
    started = time.perf_counter()
    function(*arguments)
    print(f"  {name} {time.perf_counter() - started:.2f} s", end="")


if __name__ == "__main__":
    main()
