"""Render consecutive frames of vocal events, a whisper and a shout, to judge them by eye.

python benchmarks/vocal_events.py DATA docs/images/vocal_events.webp [--only NAME ...]

DATA holds corpus/. The events are asked for by a script, so this shows how they are played, and
not whether they are heard.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import soundfile
from contact_sheet import still
from mathutils import Vector
from PIL import Image, ImageDraw

import lipwright
from lipwright.demo.head import FACE_CENTRE
from lipwright.demo.stage import add_rigged_head, stage
from lipwright.demo.studio import add_studio, use_workbench
from lipwright.options.settings import Settings

CLIPS = {  # The sound, its script, and the first frame to show.
    "laugh": ("acting/scratch/laugh_male3.opus", "[laughs]", 10),
    "scream": ("acting/nexuiz/pyria_skadi_death3.opus", "[screams]", 7),
    "gasp": ("acting/sdap/miscellaneous_19_sean.opus", "[gasps]", 5),
    "sigh": ("acting/sdap/miscellaneous_17_karen.opus", "[sighs]", 6),
    "whisper": ("acting/thorsten/whisper.opus", "", 17),
    "shout": ("speech/emodb/08a01Wa.opus", "", 6),
    "cry": ("acting/ss14/cry_male_2.opus", "[cries]", 7),
    "effort": ("acting/sdap/grunting_4_meghan.opus", "[grunts]", 6),
    "hum": ("acting/sdap/miscellaneous_2_meghan.opus", "[hums]", 6),
}
_FPS, _FRAMES, _PIXELS = 12, 9, 132
_SILENCE_SECONDS = 0.5


def frames_of(name: str, corpus: Path) -> list[Image.Image]:
    clip, script, first = CLIPS[name]
    samples, rate = soundfile.read(corpus / clip)
    with tempfile.TemporaryDirectory() as folder:
        sound = Path(folder, f"{name}.wav")
        soundfile.write(sound, np.pad(samples, round(_SILENCE_SECONDS * rate)), rate)
        stage(sound, Settings(transcript=script), _FPS, add_rigged_head)
        scene: Any = bpy.context.scene
        add_studio(scene, Vector(FACE_CENTRE) - Vector((0, 0, 0.012)), 0.22, _PIXELS)
        use_workbench(scene)
        frames = [still(scene, first + number) for number in range(_FRAMES)]
    ImageDraw.Draw(frames[0]).text((4, _PIXELS - 18), name, "white", font_size=14)
    return frames


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, help="the picture to write")
    parser.add_argument("--only", nargs="+", choices=CLIPS, default=list(CLIPS)[:6])
    options = parser.parse_args()
    lipwright.register()
    rows = [np.hstack(frames_of(name, options.data / "corpus")) for name in options.only]
    Image.fromarray(np.vstack(rows)).save(options.out, quality=80)


if __name__ == "__main__":
    main()
