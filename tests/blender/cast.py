"""The test characters, each added to a new file, and measuring their evaluated lips."""

import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from heads import FLAME_LIPS, MOMENTS, STILL, Donor, flame_stand_in, held_poses, ict_donor
from stage import _lip_vertices

from lipwright.motion.arkit import SHAPES
from lipwright.options.keying import Keying
from lipwright.options.settings import Settings
from lipwright.scene.bake import keyer
from lipwright.scene.characters import find_character
from lipwright.scene.characters.files import open_scene
from lipwright.scene.characters.measure import coordinates, key_moves, triangles
from lipwright.scene.fcurves.edits import WritePolicy
from lipwright.scene.strips.timing import Clock
from lipwright.scene.takes.lines import Line, store_lines

TO_BLENDER = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
ICT_LIPS = (5533, 5517, 6213, 5708)
_folder = tempfile.TemporaryDirectory(prefix="lipwright-cast-")


class Actor(NamedTuple):
    mesh: Any
    lips: tuple[int, int, int, int]
    """Vertices on the upper and lower lips' edges and at the left and right corners."""
    mm: float = 1000
    """In one unit of the mesh."""

    def points(self, frame=None):
        if frame is not None:
            bpy.context.scene.frame_set(frame)
        evaluated = self.mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        return coordinates(evaluated.data.vertices) * self.mm

    def lips_mm(self, frames):
        """(2, frames) the gap and the width."""
        marks = np.array([self.points(frame)[list(self.lips)] for frame in frames])
        widths = np.linalg.norm(marks[:, 2] - marks[:, 3], axis=1)
        return np.array([marks[:, 0, 2] - marks[:, 1, 2], widths])

    def held(self):
        """The gaps and the widths in each of the held poses."""
        measures = self.lips_mm(map(frame_of, MOMENTS))
        return [dict(zip(MOMENTS, each, strict=True)) for each in measures]


def frame_of(moment):
    return 1 + round(MOMENTS[moment] * bpy.context.scene.render.fps)


def key(obj, performance, keys="sparse", settings=None):
    """Key a Performance from frame 1, as Generate does. Returns the notices."""
    scene, seconds = bpy.context.scene, np.array([0, performance.seconds])
    clock = Clock(1 + seconds * scene.render.fps, seconds)
    line = Line("Line", "", "", "", 0, clock, performance.to_bytes())
    options = settings or Settings(), Keying(keys)
    take = keyer.key(scene, find_character(obj), [line], options, WritePolicy())
    store_lines(take, scene, [line])
    return take.notices


def assert_articulates(actor, rounds=True):
    gap, width = actor.held()
    assert -2 < gap["p"] < 1
    assert abs(gap["silence"]) < 2
    assert 10 < gap["ah"] < 26
    assert 2 < gap["ee"] < gap["ah"]
    assert not rounds or width["oo"] < width["ee"] - 4


def add_mesh(name, rest, faces, shapes=None, parent=None):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(rest, [], faces.tolist(), shade_flat=False)
    obj = bpy.data.objects.new(name, mesh)
    obj.parent = parent
    bpy.context.scene.collection.objects.link(obj)
    for shape, moves in ({"Basis": 0} | shapes if shapes else {}).items():
        block = obj.shape_key_add(name=shape, from_mix=False)
        block.points.foreach_set("co", np.float32(rest + moves).ravel())
        block.value = 0
    bpy.context.view_layer.update()
    return obj


def add_armature(name, bones):
    """`bones` are (name, parent, head, tail)."""
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, parent, head, tail in bones:
        bone = armature.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.parent = head, tail, armature.data.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def skin(obj, armature, weights):
    obj.parent = armature
    obj.modifiers.new("Armature", "ARMATURE").object = armature
    for name, column in weights.items():
        group = obj.vertex_groups.new(name=name)
        for vertex in np.flatnonzero(column > 1e-3).tolist():
            group.add([vertex], column[vertex], "REPLACE")


def ict(shared):
    bpy.ops.wm.read_homefile(use_empty=True)
    donor = ict_donor(shared)
    shapes = dict(zip(SHAPES, donor.moves @ TO_BLENDER, strict=True))
    return Actor(add_mesh("ICT", donor.rest @ TO_BLENDER, donor.triangles, shapes), ICT_LIPS)


def from_file(name, lips, mm, shared):
    scene = open_scene(shared / "heads" / "characters" / name)
    scene.render.fps = 24
    meshes = [obj for obj in scene.objects if obj.type == "MESH"]
    return Actor(max(meshes, key=lambda obj: len(obj.data.vertices)), lips, mm=mm)


makehuman = partial(from_file, "makehuman.blend", (520, 523, 2645, 428), 1000)
rocketbox_keys = partial(from_file, "rocketbox_keys.fbx", (3276, 3275, 3272, 2860), 10)
rocketbox_bones = partial(from_file, "rocketbox_bones.fbx", (2435, 2434, 2430, 2041), 10)
banana = partial(from_file, "cool_banana.vrm", (35, 19, 0, 1), 400)
"""Its mouth is a blob, 117 mm wide. These are its top and bottom, at the scale of a person's."""


def makehuman_donor(shared):
    mesh = makehuman(shared).mesh.data
    keys = mesh.shape_keys.key_blocks
    rest = coordinates(keys[0].points).astype(float) @ TO_BLENDER.T
    moves = np.array([key_moves(keys[name]) for name in SHAPES]) @ TO_BLENDER.T
    blinks = (moves[SHAPES.index(f"eyeBlink{side}"), :, 1] for side in ("Left", "Right"))
    eyes = np.array([rest[blink.argmin()] - (0, 0.004, 0.012) for blink in blinks])
    return Donor(rest, triangles(mesh), moves, eyes)


@cache
def flame_file(shared, basis):
    """A stand-in whose expressions come from the ICT head or from MakeHuman's."""
    donor, seed = (ict_donor(shared), 0) if basis == "ict" else (makehuman_donor(shared), 1)
    path = Path(_folder.name, f"{basis}.npz")
    np.savez(path, **flame_stand_in(shared, donor, seed))
    return path


def flame(basis, shared):
    path = flame_file(shared, basis)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.lipwright.import_flame(filepath=str(path))
    return Actor(bpy.data.objects["FLAME Head"], FLAME_LIPS)


def _registered():
    kinds = (bpy.types.Operator, bpy.types.Panel, bpy.types.Menu)
    return {each for kind in kinds for each in kind.__subclasses__() if each.is_registered}


def add_rigify(upgraded, place=None):
    """A rig generated from Rigify's human, whose face bones `place` may move first."""
    before = _registered()
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    metarig = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    bones = metarig.data.edit_bones
    limbs = [bone for bone in bones if bone.name.startswith(("shoulder", "thigh", "breast"))]
    for bone in [each for limb in limbs for each in (limb, *limb.children_recursive)]:
        bones.remove(bone)
    if place:
        face = [bones["face"], *bones["face"].children_recursive]
        ends = place({bone.name: np.array([bone.head, bone.tail]) for bone in face})
        for bone in face:
            bone.head, bone.tail = ends[bone.name]
    bpy.ops.object.mode_set(mode="OBJECT")
    if upgraded:
        bpy.ops.pose.rigify_upgrade_face()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    rig = bpy.context.object
    bpy.data.objects.remove(metarig)
    # Rigify and the rig's own script register classes, and any that are left hang bpy 4.5 at exit.
    bpy.ops.preferences.addon_disable(module="rigify")
    for each in _registered() - before:
        bpy.utils.unregister_class(each)
    return rig


def rigify(upgraded, shared):
    """The ICT head, with no shape keys, skinned to a Rigify face that is fitted to it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    donor = ict_donor(shared)
    rest = donor.rest @ TO_BLENDER + (0, -0.04, 1.85)
    eyes = donor.eyes @ TO_BLENDER + (0, -0.04, 1.85)
    upper, lower, left, right = rest[list(ICT_LIPS)]
    chin, nose, ears = rest[966], rest[4857], rest[[1225, 3443]]
    goals = [upper + (0, -0.003, 0.003), lower + (0, -0.003, -0.003), left, right, chin, nose]  # noqa: RUF005
    names = "lip.T.L lip.B.L cheek.B.L cheek.B.R chin nose.002 eye.L eye.R jaw.R jaw.L".split()

    def place(ends):
        anchors = np.array([ends[name][0] for name in names])

        def basis(points):
            away = np.linalg.norm(points[:, None] - anchors, axis=2)
            return np.hstack([away, points, np.ones((len(points), 1))])

        sides = np.hstack([basis(anchors)[:, -4:].T, np.zeros((4, 4))])
        wanted = np.vstack([goals, eyes, ears, np.zeros((4, 3))])
        spline = np.linalg.solve(np.vstack([basis(anchors), sides]), wanted)
        return {name: basis(points) @ spline for name, points in ends.items()}

    rig = add_rigify(upgraded, place)
    bones = [b for b in rig.data.bones if b.use_deform and b.head_local.z > 1.7]
    bones = [b for b in bones if not any(word in b.name for word in ("tongue", "teeth", "eye"))]
    heads, tails = (
        np.array([getattr(b, end) for b in bones]) for end in ("head_local", "tail_local")
    )
    along = ((rest[:, None] - heads) * (tails - heads)).sum(2) / ((tails - heads) ** 2).sum(1)
    away = rest[:, None] - heads - along.clip(0, 1)[..., None] * (tails - heads)
    # As heat weighting does, keep each lip's bones off the other lip.
    drop = donor.moves[SHAPES.index("jawOpen"), :, 1]
    drop = drop / drop[ICT_LIPS[1]]
    side = {"DEF-lip.T": drop.clip(0.3) - 0.3, "DEF-lip.B": 0.6 - drop.clip(0, 0.6)}
    across = np.column_stack([side.get(bone.name[:9], 0 * drop) for bone in bones])
    weights = (np.linalg.norm(away, axis=2) + 0.002 + 0.05 * across) ** -4
    weights /= weights.sum(axis=1, keepdims=True)
    head = add_mesh("Head", rest, donor.triangles)
    skin(head, rig, {bone.name: column for bone, column in zip(bones, weights.T, strict=True)})
    return Actor(head, ICT_LIPS)


CAST = {
    "ICT": ict,
    "MakeHuman": makehuman,
    "Rocketbox keys": rocketbox_keys,
    "Rocketbox bones": rocketbox_bones,
    "FLAME, ICT basis": partial(flame, "ict"),
    "FLAME, MakeHuman basis": partial(flame, "makehuman"),
    "Rigify legacy": partial(rigify, False),
    "Rigify upgraded": partial(rigify, True),
}


UNNAMED = {"MakeHuman": makehuman, "Rocketbox keys": rocketbox_keys, "Banana": banana}


def lid_vertex(obj):
    """The one that the first key called a blink moves furthest."""
    blink = next(key for key in obj.data.shape_keys.key_blocks if "blink" in key.name.lower())
    return np.linalg.norm(key_moves(blink), axis=1).argmax()


def blink_mm(actor, vertex):
    """How far it goes with the eyes held shut."""
    key(actor.mesh, held_poses(eyeBlink=1), settings=replace(STILL, blinks="on"))
    shut = actor.points(frame_of("ah"))[vertex]
    key(actor.mesh, held_poses(), settings=STILL)
    return np.linalg.norm(shut - actor.points(frame_of("ah"))[vertex])


def bare_head(head):
    """The demo head's (rest, triangles, shapes, lips), with the head itself removed."""
    keys = head.data.shape_keys.key_blocks
    rest, shapes = coordinates(keys[0].points), {each.name: key_moves(each) for each in keys[1:]}
    upper, lower = _lip_vertices(head)
    corners = [
        np.linalg.norm(rest - rest[upper] - (x, 0.009, 0), axis=1).argmin() for x in (0.022, -0.022)
    ]
    made = rest, triangles(head.data), shapes, (upper, lower, *corners)
    for obj in (*head.children, head):
        bpy.data.objects.remove(obj)
    return made


def add_face(parts, shapes=None, parent=None):
    """A `bare_head`, with these shapes or its own."""
    rest, faces, own, lips = parts
    return Actor(add_mesh("Face", rest, faces, shapes or own, parent), lips)


def unname(obj):
    """Call its shape keys Key 1, Key 2 and so on. Returns the name that each had."""
    names = {}
    for number, block in enumerate(obj.data.shape_keys.key_blocks[1:], 1):
        names[f"Key {number}"], block.name = block.name, f"Key {number}"
    obj.data.pop("lipwright_expressions", None)
    return names


def make_visemes(shapes):
    """Ah, ee and oo, from ARKit's shapes."""
    wide = 0.5 * (shapes["mouthSmileLeft"] + shapes["mouthSmileRight"])
    jaw = shapes["jawOpen"]
    return 0.55 * jaw, 0.25 * jaw + wide, 0.15 * jaw + shapes["mouthPucker"]


def jaw_rig(parts, jaw="Jaw", shapes=None):
    """A `bare_head` on a small skeleton, whose bones point any way."""
    rest, faces, own, lips = parts
    pivot = rest[lips[0]] + (0, 0.095, 0.025)
    places = {
        "Neck": ("", (0, 0.02, -0.09)),
        "Head": ("Neck", (0, 0.01, -0.02)),
        jaw: ("Head", (0, 0, 0)),
        "Eye.L": ("Head", (0.03, -0.07, 0.04)),
        "Eye.R": ("Head", (-0.03, -0.07, 0.04)),
    }
    tail = np.array((0.01, -0.02, 0.03))
    bones = [(name, up, pivot + at, pivot + at + tail) for name, (up, at) in places.items()]
    rig, face = add_armature("Rig", bones), add_mesh("Face", rest, faces, shapes)
    follows = (own["jawOpen"][:, 2] / own["jawOpen"][lips[1], 2]).clip(0, 1)
    skin(face, rig, {jaw: follows, "Head": 1 - follows})
    return Actor(face, lips)
