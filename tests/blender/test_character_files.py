"""Characters as they arrive in VRM, glTF and FBX files."""

import json
import struct

import bpy
import numpy as np
import pytest
from cast import add_face, assert_articulates, bare_head, frame_of, jaw_rig, key, make_visemes
from heads import STILL, held_poses
from stage import reopen

from lipwright.errors import LipwrightError
from lipwright.scene.characters import check, find_character, speakers
from lipwright.scene.characters.files import open_scene


@pytest.fixture
def parts(head):
    return bare_head(head)


def write_glb(path, more):
    """The scene, with `more` in its JSON."""
    bpy.ops.export_scene.gltf(filepath=str(path.with_suffix(".glb")), export_normals=False)
    data = path.with_suffix(".glb").read_bytes()
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    text = json.dumps(json.loads(data[20:end]) | more).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + data[end:]
    path.write_bytes(data[:8] + struct.pack("<I", 12 + len(body)) + body)
    return path


@pytest.mark.parametrize(
    "table",
    [
        {"VRM": {"blendShapeMaster": {"blendShapeGroups": [
            {"name": name, "presetName": name, "binds": [{"mesh": 0, "index": n, "weight": 100}]}
            for n, name in enumerate("aiu")
        ]}}},
        {"VRMC_vrm": {"expressions": {"preset": {
            name: {"morphTargetBinds": [{"node": 0, "index": n, "weight": 1}]}
            for n, name in enumerate(["aa", "ih", "ou"])
        }}}},
    ],
    ids=["VRM 0", "VRM 1"],
)  # fmt: skip
def test_a_vrms_expression_table_names_its_keys(parts, tmp_path, table):
    add_face(parts, dict(zip(["one", "two", "three"], make_visemes(parts[2]), strict=True)))
    scene = open_scene(write_glb(tmp_path / "face.vrm", {"extensions": table}))
    (face,) = speakers(scene)
    key(face, held_poses())
    for moment, name in (("ah", "one"), ("ee", "two"), ("oo", "three")):
        scene.frame_set(frame_of(moment))
        assert max(face.data.shape_keys.key_blocks[1:], key=lambda each: each.value).name == name


@pytest.fixture
def disable_vrm_addon():
    """Registers the VRM add-on's properties, under its own names, until it is called.

    As in the add-on, a slider sets its shape keys when it is dragged, and not when it is animated.
    """
    made, props = [], bpy.props

    def group(**fields):
        made.append(
            type(f"Vrm{len(made)}", (bpy.types.PropertyGroup,), {"__annotations__": fields})
        )
        bpy.utils.register_class(made[-1])
        return made[-1]

    def one(**fields):
        return props.PointerProperty(type=group(**fields))

    def many(**fields):
        return props.CollectionProperty(type=group(**fields))

    def dragged(slider, _context):
        for bind in getattr(slider, "binds", None) or slider.morph_target_binds:
            mesh = bpy.data.objects[(getattr(bind, "mesh", None) or bind.node).mesh_object_name]
            mesh.data.shape_keys.key_blocks[bind.index].value = bind.weight * slider.preview

    def disable():
        if made:
            del bpy.types.Armature.vrm_addon_extension
        while made:
            bpy.utils.unregister_class(made.pop())

    text, slider = props.StringProperty(), props.FloatProperty(update=dragged)
    mesh, bound = one(mesh_object_name=text), {"index": text, "weight": props.FloatProperty()}
    new = {"preview": slider, "morph_target_binds": many(node=mesh, **bound)}
    presets = dict.fromkeys("aa ih ou ee oh blink blink_left look_up happy".split(), one(**new))
    old = many(preview=slider, preset_name=text, binds=many(mesh=mesh, **bound))
    bpy.types.Armature.vrm_addon_extension = one(
        spec_version=text,
        vrm0=one(blend_shape_master=one(blend_shape_groups=old)),
        vrm1=one(expressions=one(preset=one(**presets), custom=many(custom_name=text, **new))),
    )
    yield disable
    disable()


def add_vrm(parts, version, names):
    """Its vowels are sculpted twice as far as they are bound, and its lips rest apart."""
    rest, faces, shapes, lips = parts
    ajar = 0.08 * shapes["jawOpen"]
    own = dict(zip(names, 2 * np.array(make_visemes(shapes)), strict=True))
    actor = jaw_rig((rest + ajar, faces, shapes, lips), "Chin", own | {"Fcl_MTH_Close": -ajar})
    vrm = actor.mesh.parent.data.vrm_addon_extension
    vrm.spec_version = version
    for name, old, new in zip(names, "aiu", ("aa", "ih", "ou"), strict=True):
        if version == "1.0":
            mesh = (bind := getattr(vrm.vrm1.expressions.preset, new).morph_target_binds.add()).node
        else:
            slider = vrm.vrm0.blend_shape_master.blend_shape_groups.add()
            slider.preset_name, mesh = old, (bind := slider.binds.add()).mesh
        mesh.mesh_object_name, bind.index, bind.weight = actor.mesh.name, name, 0.5
    return actor


def render_animation(scene, actor, moments, folder):
    """Two small pictures of the mouth, made as Render Animation makes them."""
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.location = actor.points()[actor.lips[0]] / 1000 - (0, 0.12, 0)
    camera.rotation_euler.x, camera.data.clip_start = np.pi / 2, 0.01
    scene.camera, scene.world, render = camera, bpy.data.worlds.new("World"), scene.render
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", 32, 32
    scene.cycles.samples, scene.cycles.use_denoising, scene.world.color = 4, False, (1, 1, 1)
    scene.frame_start, scene.frame_end = map(frame_of, moments)
    scene.frame_step, render.filepath = scene.frame_end - scene.frame_start, str(folder / "frame")
    bpy.ops.render.render(animation=True)
    return [np.array(bpy.data.images.load(str(each)).pixels) for each in folder.glob("frame*.png")]


@pytest.mark.parametrize("version", ["0.0", "1.0"])
@pytest.mark.parametrize("names", [["Fcl_MTH_A", "Fcl_MTH_I", "Fcl_MTH_U"], ["one", "two", "six"]])
def test_a_vrm_from_its_addon_speaks_in_a_render_and_without_the_addon(
    parts, scene, disable_vrm_addon, tmp_path, version, names
):
    actor = add_vrm(parts, version, names)
    assert key(actor.mesh, held_poses(), settings=STILL) == ""
    assert check.verify(scene, find_character(actor.mesh)) == []
    if version == "1.0" and "one" in names:
        ah, p = render_animation(scene, actor, ("ah", "p"), tmp_path)
        assert np.mean(np.abs(ah - p) > 0.1) > 0.02
    disable_vrm_addon()
    actor = actor._replace(mesh=reopen(tmp_path).objects["Face"])
    for _ in range(2):
        gap = actor.held()[0]
        assert abs(gap["p"]) < 0.5
        assert 15 < gap["ah"] < 24
        assert key(actor.mesh, held_poses(), settings=STILL) == ""


def test_an_fbx_with_a_light_opens_and_speaks(parts, scene, tmp_path):
    actor = add_face(parts, dict(zip("AIU", make_visemes(parts[2]), strict=True)))
    scene.collection.objects.link(bpy.data.objects.new("Key", bpy.data.lights.new("Key", "POINT")))
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "lit.fbx"))
    scene = open_scene(tmp_path / "lit.fbx")
    assert sorted(obj.type for obj in scene.objects) == ["LIGHT", "MESH"]
    key(scene.objects["Face"], held_poses())
    assert_articulates(actor._replace(mesh=scene.objects["Face"]))


def test_an_obj_opens(scene, tmp_path):
    (tmp_path / "card.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert [len(obj.data.polygons) for obj in open_scene(tmp_path / "card.obj").objects] == [1]


def test_a_glb_that_needs_meshopt_is_told_so(scene, tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    name = "EXT_meshopt_compression"
    packed = {name: {"buffer": 0, "byteLength": 9, "byteStride": 4, "count": 9, "mode": "INDICES"}}
    views = [{"buffer": 0, "byteLength": 36, "extensions": packed}] * 4
    more = {"extensionsUsed": [name], "extensionsRequired": [name], "bufferViews": views}
    with pytest.raises(LipwrightError, match=r"compressed with meshopt.*without compression"):
        open_scene(write_glb(tmp_path / "packed.glb", more))


@pytest.mark.parametrize("name", ["junk.fbx", "junk.vrm", "junk.blend", "junk.obj", "junk.max"])
def test_a_scene_file_that_cannot_be_opened_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"not a character")
    with pytest.raises(LipwrightError, match=name):
        open_scene(tmp_path / name)
