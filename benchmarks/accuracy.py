"""Score Lipwright with the two judges, on their clips of unseen speakers.

python benchmarks/accuracy.py DATA [--voices] [--scripted] [--blender] [other shared options]

DATA holds judge/dev.json, judge/voices.json, corpus/ and heads/ict_head.npz.
"""

import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import lipscore
import voicescore

from lipwright.cli._shared import add_settings, settings_for
from lipwright.motion.clips import MixedClip
from lipwright.motion.formats import a2f_json
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER
from lipwright.training.corpus import read_index


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--voices", action="store_true", help="acted voices, languages and song")
    parser.add_argument("--scripted", action="store_true", help="give each clip's transcript")
    parser.add_argument(
        "--blender", action="store_true", help="key in Blender, and read the curves back"
    )
    add_settings(parser)
    options = parser.parse_args()
    judge, listed = (voicescore, "voices") if options.voices else (lipscore, "dev")
    clips = json.loads((options.data / f"judge/{listed}.json").read_bytes())
    corpus, head = options.data / "corpus", options.data / "heads/ict_head.npz"
    texts = {
        clip.path: clip.text
        for kind in ("speech", "video", "acting")
        for clip in read_index(corpus / kind, "dev")
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        judge.write_audio(clips, corpus, folder)
        for sound in sorted(folder.glob("*.wav")):
            clip = clips[sound.stem if options.voices else sound.stem.rpartition(".")[0]]
            script = texts[corpus / clip["path"]] if options.scripted else ""
            settings = replace(settings_for(options, sound), transcript=script)
            take = (
                _keyed(sound, settings, head, clip["seconds"])
                if options.blender
                else _exported(sound, settings)
            )
            sound.with_suffix(".json").write_bytes(take)
        scores = judge.score(clips, folder, lipscore.Head(head))
    failed = scores.pop("guards", None)
    for group, row in scores.items():
        shown = [key for key in row if group == "adults" or key not in lipscore.GUARDS]
        print(f"{group:10}", *(f"{key} {row[key]:.3f} " for key in shown))
    if failed is not None:
        print("guards    ", f"FAIL {failed}" if failed else "pass")


def _exported(sound: Path, settings: Settings) -> bytes:
    return a2f_json.encode(
        MixedClip(finish(WORKER.perform(sound, settings)), lipscore.FPS, settings)
    )


def _keyed(sound: Path, settings: Settings, head_path: Path, seconds: float) -> bytes:
    """The shape keys of the judge's own head, frame by frame, after Generate with its defaults."""
    import bpy
    from contact_sheet import add_ict_head

    import lipwright
    from lipwright import api

    scene = bpy.context.scene
    if "Judged" not in scene.objects:
        lipwright.register()
        scene.render.fps = lipscore.FPS
        add_ict_head(head_path, scene).name = "Judged"
    head = scene.objects["Judged"]
    api.speak_file(scene, head, sound, 0, settings)
    keys = head.data.shape_keys.key_blocks
    names = keys.keys()[1:]
    rows = []
    for frame in range(round(seconds * lipscore.FPS) + 1):
        scene.frame_set(frame)
        rows.append([keys[name].value for name in names])
    api.remove(scene, head)
    names = [name.replace("_L", "Left").replace("_R", "Right") for name in names]
    return json.dumps({"exportFps": lipscore.FPS, "facsNames": names, "weightMat": rows}).encode()


if __name__ == "__main__":
    main()
