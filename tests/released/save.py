"""Save what a user of Lipwright 0.1.0 could have stored, with the lips that it gave.

Run it on bpy 4.5 with that release on the path: python save.py FOLDER VIDEO FACE_LANDMARKER.
FOLDER is laid out as the checkout is, so that the scene finds demo/line.flac.
"""

import json
import os
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import bpy

import lipwright

RELEASE = Path(lipwright.__file__).parent
sys.path += [str(RELEASE / "tests"), str(RELEASE / "tests" / "blender")]
FRAMES = range(1, 321)


def mouth_of_demo_head(scene, name):
    """Only what lies near the lips is kept, so that the file is small."""
    import bmesh

    from lipwright.demo.head import add_head, lip_points

    head = add_head(scene)
    bpy.data.objects.remove(head.children[0])
    lips, mesh = lip_points(head).mean(axis=0), bmesh.new()
    mesh.from_mesh(head.data)
    names = [material.name.lower() for material in head.data.materials]
    inner = [face for face in mesh.faces if "teeth" in names[face.material_index]]
    inner += [face for face in mesh.faces if "gum" in names[face.material_index]]
    bmesh.ops.delete(mesh, geom=inner, context="FACES")
    far = [vertex for vertex in mesh.verts if sum((vertex.co[:] - lips) ** 2) > 0.045**2]
    bmesh.ops.delete(mesh, geom=far)
    mesh.to_mesh(head.data)
    head.data.materials.clear()
    head.data.color_attributes.remove(head.data.color_attributes[0])
    head.name = head.data.name = name
    return head


def gaps_mm(scene, head):
    from lipwright.demo.head import lip_gap_mm

    return [round(scene.frame_set(frame) or lip_gap_mm(head), 3) for frame in FRAMES]


def save_scene(out, line):
    import stage

    from lipwright import api

    bpy.ops.wm.read_homefile(use_empty=True)
    scene, script = bpy.context.scene, (RELEASE / "demo" / "line.txt").read_text().strip()
    ada = mouth_of_demo_head(scene, "Ada")
    bo = ada.copy()
    bo.name, bo.data, bo.location.x = "Bo", ada.data.copy(), 0.3
    scene.collection.objects.link(bo)
    bpy.ops.lipwright.edit_mapping(object="Bo")
    bpy.ops.lipwright.save_mapping(object="Bo", filepath=str(out / "mapping.json"))
    for head, start, output in ((ada, 10, "action"), (bo, 160, "nla")):
        stage.key_shape(head, "mouthSmileLeft", {start + 20: 0, start + 40: 0.6})
        keying = api.Keying(output=output, word_markers=head == ada)
        api.speak_file(scene, head, line, start, api.Settings(transcript=script), keying)
        api.correct(scene, head, start + 13, "OW", strength=1.5)
        api.redo_range(scene, head, start + 60, start + 85, style_strength=2)
        options = next(each for each in scene.lipwright.takes if each.character == head).options
        for frame, options.jaw in ((start, 1), (start + 120, 0.7)):
            options.keyframe_insert("jaw", frame=frame)
        api.rekey(scene, head)
        key = stage.key_near(stage.jaw_curve(head), start + 100)
        for point in (key.co, key.handle_left, key.handle_right):
            point.y += 0.1
        api.rekey(scene, head)
    api.give_range(scene, bo, 118, 145, scene.sequence_editor.strips["line"])
    recorded = {head.name: gaps_mm(scene, head) for head in (ada, bo)}
    scene.frame_set(1)
    bpy.data.orphans_purge(do_recursive=True)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(out / "scene.blend"), compress=True)
    bpy.ops.file.make_paths_relative()
    bpy.ops.wm.save_mainfile(compress=True)
    return recorded


def save_actor(path, line, perform):
    """A few steps on takes of somebody who opens wider."""
    from phone_takes import live_link_take

    from lipwright.inference import weights
    from lipwright.inference.engine import Engine
    from lipwright.training import precise
    from lipwright.training.actor import fine_tuning
    from lipwright.training.cache import Cache
    from lipwright.training.captures import read_captures
    from lipwright.training.captures.finder import Finder
    from lipwright.training.loop import Run

    heard, engine = perform(engine="precise"), Engine()
    fine_tuning._STEP_LIMITS = 12, 12
    with tempfile.TemporaryDirectory() as folder:
        wider = replace(heard, neutral=heard.neutral * 1.5, style=heard.style * 1.5)
        for number in range(3):
            live_link_take(Path(folder, f"take_{number}"), line, wider, f"lowpass={7000 - number}")
        cache = Cache(Path(folder, ".cache"))
        sources = Finder(None, cache, "train").find([Path(folder)], "")
        captures = read_captures(sources, engine)[0]
        decoder = fine_tuning.fine_tune(Run(cache, engine.device), engine, captures)
    weights.save(path, decoder, precise.STUDENT.size, engine.actors.hearing_id)


def main(root, video, tracker):
    from lipwright.cli import main as command
    from lipwright.motion.face import mix
    from lipwright.motion.lips import REFERENCE
    from lipwright.runtime.task import finish
    from lipwright.runtime.worker import WORKER
    from lipwright.settings import Settings

    def perform(**options):
        return finish(WORKER.perform(line, Settings(**options)))

    def gaps(**options):
        made = perform(**options)
        return [
            round(mm, 2)
            for mm in REFERENCE.gap_mm(mix(made, made.times, Settings()).weights).tolist()
        ]

    out, line = root / "tests" / "released" / "0.1.0", root / "demo" / "line.flac"
    out.mkdir(parents=True, exist_ok=True)
    line.parent.mkdir(exist_ok=True)
    shutil.copy(RELEASE / "demo" / "line.flac", line)
    os.chdir(out)
    lipwright.register()
    lips = save_scene(out, line)
    style, actor = out / "brisk.lipstyle", out / "actor.safetensors"
    command(["style", "Theatrical=2+Crisp", "--out", str(style), "--replace"])
    Path("jobs.csv").write_text("audio,out\n../../../demo/line.flac,out/line.json\n")
    command(["batch", "jobs.csv"])
    command(
        [
            "track",
            str(shutil.copy(video, root / f"grid{video.suffix}")),
            "--tracker",
            tracker,
            "--no-sync",
        ]
    )
    save_actor(actor, line, perform)
    lips |= {"style": gaps(style=str(style)), "actor": gaps(engine="precise", model=str(actor))}
    (out / "lips.json").write_text(json.dumps(lips, separators=(",", ":")))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
