"""Shape keys whose names say nothing are found from what they do to the mesh."""

import bpy
import numpy as np
import pytest
from cast import (
    UNNAMED,
    add_face,
    add_mesh,
    assert_articulates,
    bare_head,
    blink_mm,
    jaw_rig,
    key,
    lid_vertex,
    make_visemes,
    unname,
)
from heads import STILL, held_poses

from lipwright import api
from lipwright.scene.characters import find_character, speakers
from lipwright.scene.characters.survey import survey


@pytest.fixture
def parts(head):
    return bare_head(head)


@pytest.mark.parametrize("name", UNNAMED)
def test_with_its_keys_numbered_a_character_speaks_and_blinks_as_before(shared, performance, name):
    actor, runs = UNNAMED[name](shared), []
    lid = lid_vertex(actor.mesh)
    for _ in range(2):
        key(actor.mesh, performance, settings=STILL)
        gaps = actor.lips_mm(range(1, 130))[0]
        runs.append((gaps, blink_mm(actor, lid), actor.held()[0]["p"]))
        api.remove(bpy.context.scene, actor.mesh, True)
        unname(actor.mesh)
    (named, named_lid, named_p), (guessed, lid_mm, p) = runs
    assert np.corrcoef(named, guessed)[0, 1] >= 0.9
    assert p < max(named_p, 0) + 1
    assert lid_mm > 0.9 * named_lid


def test_the_guess_is_shown_and_can_be_edited(parts):
    actor = add_face(parts)
    names = {old: new for new, old in unname(actor.mesh).items()}
    notice = key(actor.mesh, held_poses())
    assert_articulates(actor)
    for verb, shape in {
        "opens": "jawOpen",
        "shuts": "mouthClose",
        "rounds": "mouthPucker",
        "smiles": "mouthSmileLeft",
        "blinks": "eyeBlinkLeft",
    }.items():
        assert f'{verb} with "{names[shape]}"' in survey(actor.mesh).guess
    assert survey(actor.mesh).guess in notice
    bpy.ops.lipwright.edit_mapping(object="Face")
    assert key(actor.mesh, held_poses()) == ""
    assert_articulates(actor)


def test_unnamed_visemes_speak_on_a_head_that_lies_in_its_own_axes(parts):
    rest, faces, shapes, _ = parts
    turn = np.array([(-1, 0, 0), (0, 0, 1), (0, 1, 0)]) * 100
    own = {f"Take {n}": each @ turn for n, each in enumerate(make_visemes(shapes)[::-1])}
    face = add_mesh("Face", rest @ turn, faces, own)
    face.rotation_euler.x = np.pi / 2
    bpy.context.view_layer.update()
    sources = {link.source: link.control.path for link in find_character(face).own.links}
    assert ["Take 2" in sources["aa"], "Take 1" in sources["ih"], "Take 0" in sources["ou"]] == [
        1
    ] * 3


@pytest.mark.parametrize("mouth", ["visemes", "a jaw bone"])
def test_a_makers_own_blink_and_smile_are_found_beside_a_known_mouth(parts, mouth):
    def both(name):
        return parts[2][f"{name}Left"] + parts[2][f"{name}Right"]

    own = {"Grr": both("browDown"), "Dodo": both("eyeBlink"), "Sourire": both("mouthSmile")}
    if mouth == "visemes":
        actor = add_face(parts, own | dict(zip("AIU", make_visemes(parts[2]), strict=True)))
    else:
        actor = jaw_rig(parts, shapes=own)
    assert survey(actor.mesh).guess == 'smiles with "Sourire", blinks with "Dodo"'
    assert blink_mm(actor, np.linalg.norm(own["Dodo"], axis=1).argmax()) > 10


@pytest.mark.parametrize("opener", ["Ah", "mouthOpen"])
def test_a_makers_own_closing_and_rounding_are_found_but_not_who_it_is(parts, opener):
    rest, faces, shapes, lips = parts
    ajar, pucker = 0.12 * shapes["jawOpen"], shapes["mouthPucker"]
    own = {opener: 0.5 * shapes["jawOpen"], "Zip": -ajar, "Bisou": pucker, "Prim": 1.3 * pucker}
    actor = add_face((rest + ajar, faces, shapes, lips), own)
    actor.mesh.data.shape_keys.key_blocks["Prim"].value = 0.05
    assert key(actor.mesh, held_poses()) == ""
    assert survey(actor.mesh).guess == 'shuts with "Zip", rounds with "Bisou"'
    gap, width = actor.held()
    assert abs(gap["p"]) < 0.5
    assert width["oo"] < width["ee"] - 4


def test_brows_and_a_downward_look_are_not_taken_for_a_blink(parts):
    actor = add_face(parts, {name: each for name, each in parts[2].items() if "Blink" not in name})
    unname(actor.mesh)
    assert "blink" in survey(actor.mesh).lacks


def test_a_flag_with_shape_keys_is_no_character(scene):
    x, z = np.meshgrid(np.linspace(0, 1, 12), np.linspace(0, 1, 12))
    rest, cells = (
        np.c_[x.ravel(), 0 * x.ravel(), z.ravel()],
        np.arange(144).reshape(12, 12)[:-1, :-1],
    )
    waves = {f"Key {n}": np.sin(n * rest[:, :1]) * (0, 0.1, -0.1) for n in range(1, 6)}
    add_mesh("Flag", rest, cells.reshape(-1, 1) + np.array([0, 1, 13, 12]), waves)
    assert speakers(scene) == []
