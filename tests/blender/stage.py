"""What the Blender tests share: measuring evaluated lips, and facts about the demo's line."""

import wave
from functools import cache
from pathlib import Path

import bpy
import numpy as np

P_SECONDS, AH_SECONDS = 4.29, 0.54
"""In the "happy" and the "Ah" of the demo's line, by forced alignment."""
SHUT_MM, OPEN_MM = 1.5, 6.0
JAW = 'key_blocks["jawOpen"].value'


def gaps_mm(head, frames):
    """How far the demo head's evaluated lips are apart on each frame."""
    upper, lower = _lip_vertices(head)
    gaps = []
    for frame in frames:
        bpy.context.scene.frame_set(int(np.floor(frame)), subframe=float(frame % 1))
        vertices = head.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        gaps.append((vertices[upper].co.z - vertices[lower].co.z) * 1000)
    return np.array(gaps)


def _lip_vertices(head, known={}):  # noqa: B006 - heads of one size have the same numbers.
    if (size := len(head.data.vertices)) not in known:
        found = {group.group: each.index for each in head.data.vertices for group in each.groups}
        known[size] = [found[head.vertex_groups[name].index] for name in ("upper_lip", "lower_lip")]
    return known[size]


def fps():
    return bpy.context.scene.render.fps / bpy.context.scene.render.fps_base


def assert_speaks(head, start_frame):
    """The line, starting on this frame, shuts the lips on its p and opens them on its ah."""
    p, ah = (start_frame + seconds * fps() for seconds in (P_SECONDS, AH_SECONDS))
    assert gaps_mm(head, [np.floor(p), np.ceil(p)]).min() <= SHUT_MM
    assert gaps_mm(head, [round(ah)])[0] >= OPEN_MM


def assert_rests(head, frames):
    assert np.abs(gaps_mm(head, frames)).max() < SHUT_MM


def curves(owner):
    from lipwright.scene.fcurves.actions import places

    return {path: curve for place in places(owner) for (path, _), curve in place.curves().items()}


def jaw_curve(head):
    return curves(head.data.shape_keys)[JAW]


def key_near(curve, frame):
    return min(curve.keyframe_points, key=lambda key: abs(key.co.x - frame))


def key_shape(head, name, keys):
    block = head.data.shape_keys.key_blocks[name]
    for frame, block.value in keys.items():
        block.keyframe_insert("value", frame=frame)


def shape_values(head, name, frames):
    values = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        values.append(head.data.shape_keys.key_blocks[name].value)
    return np.array(values)


def shut_share(gaps, phones, fps):
    """Of the p, b and m, those on which a frame has the lips shut. `gaps` start with the sound."""
    times = np.arange(len(gaps)) / fps
    spans = [span for span in phones if span.name in ("P", "B", "M")]
    near = [(times > start - 0.04) & (times < end + 0.04) for start, end, _ in spans]
    return np.mean([gaps[each].min() <= SHUT_MM for each in near])


def snapshot():
    """Enough of the file to show that nothing has changed."""
    from lipwright.scene import versions
    from lipwright.scene.fcurves.curves import read_keys

    scene, owners = bpy.context.scene, (*bpy.data.objects, *bpy.data.shape_keys)
    editor = scene.sequence_editor
    return {
        "data": [
            [each.name for each in getattr(bpy.data, kind)]
            for kind in ("actions", "objects", "meshes", "shape_keys", "scenes", "sounds")
        ],
        "animated": [owner.name for owner in owners if owner.animation_data],
        "keys": {
            (owner.name, path): np.delete(read_keys(curve), [2, 4], 1).round(4).tolist()
            for owner in owners
            for path, curve in curves(owner).items()
        },
        "strips": [each.name for each in versions.strips(editor)] if editor else [],
        "markers": len(scene.timeline_markers),
        "lines": [line.name for take in scene.lipwright.takes for line in take.lines],
    }


def reopen(folder):
    path = str(folder / "saved.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    return bpy.context.scene


def trim(strip, first=None, end=None):
    names = ("left_handle", "right_handle", "frame_final_start", "frame_final_end")
    for name, frame in zip(
        names[0 if hasattr(strip, names[0]) else 2 :], (first, end), strict=False
    ):
        if frame is not None:
            setattr(strip, name, frame)


@cache
def line_samples(path):
    """(samples, rate) of a sound file, as Blender decodes it."""
    import aud

    sound = aud.Sound(str(path))
    return sound.data()[:, 0], int(sound.specs[0])


def write_wav(path, samples, rate):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def small_head(scene, name):
    """The demo head's mouth alone, which is quick to pose and to save. It has no keys."""
    released = Path(__file__).parents[1] / "released" / "0.1.0" / "scene.blend"
    with bpy.data.libraries.load(str(released)) as (_, wanted):
        wanted.meshes = ["Ada"]
    (mesh,) = wanted.meshes
    action = mesh.shape_keys.animation_data.action
    mesh.shape_keys.animation_data_clear()
    bpy.data.actions.remove(action)
    for block in mesh.shape_keys.key_blocks:
        block.value = 0
    scene.collection.objects.link(head := bpy.data.objects.new(name, mesh))
    head.location.x = len(scene.objects)  # Or it would be taken for a part of another.
    bpy.context.view_layer.update()
    return head


def played_jaw(head, frames):
    """From its curve, which is far quicker than posing the head on each frame."""
    bpy.context.view_layer.update()
    curve, block = curves(head.data.shape_keys).get(JAW), head.data.shape_keys.key_blocks["jawOpen"]
    return np.array([curve.evaluate(frame) if curve else block.value for frame in frames])


def polish(head, frame, value=0.95):
    """Drag the jaw's key nearest to `frame`, as an animator would. Returns its frame."""
    key = key_near(jaw_curve(head), frame)
    key.co_ui.y = value
    jaw_curve(head).update()
    return round(key.co.x)


def corrected(scene, head):
    from lipwright import api

    return [each for each in api.phones(scene, head) if each.is_corrected]
