"""Recognising names, finding lips and steering them, with no Blender."""

import json
from dataclasses import replace

import numpy as np
import pytest
from heads import MOMENTS, STILL, held_poses, ict_donor
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.errors import LipwrightError
from lipwright.motion.arkit import SHAPES
from lipwright.motion.face import mix
from lipwright.motion.sampling import frame_times
from lipwright.rigs.drawings import drawn_values
from lipwright.rigs.families import recognise
from lipwright.rigs.guess import Shapes, find_face, guess, missing
from lipwright.rigs.mapping import Control, Link, Mapping
from lipwright.rigs.mouth import find_mouth
from lipwright.rigs.reference import measure, reference_face
from lipwright.rigs.rig import Rig
from lipwright.rigs.rotations import matrices
from lipwright.rigs.skeleton import recognise_bones

OCULUS = "PP FF TH DD kk CH SS nn RR aa E ih oh ou".split()
FACE = mix(held_poses(), frame_times(held_poses().seconds, 30), STILL)


def recognised(*meshes):
    return recognise(
        [{name: {Control(str(n), name): 1} for name in mesh} for n, mesh in enumerate(meshes)]
    )


def values_of(names):
    rig = Rig.of(recognised(names)[1])
    return dict(zip((control.path for control in rig.controls), rig.values(FACE).T, strict=True))


def at(moment):
    return round(MOMENTS[moment] * 30)


@given(
    prefix=st.sampled_from(["", "blendShape1.", "AK_07_", "face:", "Head Mesh_"]),
    case=st.sampled_from([str, str.lower, str.upper, lambda name: name[0].upper() + name[1:]]),
    side=st.sampled_from(
        ["{name}{Side}", "{name}_{S}", "{name}.{S}", "{S}_{name}", "{Side} {name}"]
    ),
)
def test_arkit_keys_are_found_whatever_their_case_prefix_and_side(prefix, case, side):
    def spelt(shape):
        for each in ("Left", "Right"):
            if shape.endswith(each):
                shape = side.format(name=shape.removesuffix(each), Side=each, S=each[0])
                break
        return prefix + case(shape)

    _, links = recognised([spelt(shape) for shape in SHAPES])
    assert {(link.source, link.control.path) for link in links} == {(s, spelt(s)) for s in SHAPES}


@pytest.mark.parametrize(
    ("names", "family", "opener"),
    [
        ("arkit_facecap_LR", "ARKit", "jawOpen"),
        ("arkit_ict", "ARKit", "jawOpen"),
        ("rocketbox_arkit", "ARKit", "AK_25_JawOpen"),
        ("rocketbox_visemes", "Oculus", "AA_VI_10_aa"),
        ("oculus_viseme_prefixed", "Oculus", "viseme_aa"),
        ("oculus_bare", "Oculus", "aa"),
        ("vrchat", "Oculus", "vrc.v_aa"),
        ("vrchat_maya_same_prefix", "Oculus", "blendShape1.vrc_v_aa"),
        ("vrm0_presets", "VRM", "a"),
        ("vrm1_presets", "VRM", "aa"),
        ("vroid", "VRoid", "Fcl_MTH_A"),
        ("mmd_core", "MMD", "あ"),
        ("cc3_visemes", "Character Creator", "Open"),
        ("cc4_visemes", "Character Creator", "V_Open"),
        ("cc_direct_visemes", "Character Creator", "Ah"),
        ("cc_profile_STD", "Character Creator", "Jaw_Open"),
        ("cc_profile_EXT", "Character Creator", "Jaw_Open"),
        ("cc_profile_TRA", "ARKit", "A25_Jaw_Open"),
        ("cc_profile_MH", "MetaHuman", "Jaw_Open"),
        ("daz_g3_g8_visemes", "Daz", "eCTRLvAA"),
        ("daz_g9_visemes", "Daz", "facs_ctrl_vAA"),
        ("daz_g81_facs", "ARKit", "facs_jnt_JawOpen"),
        ("daz_g9_facs", "Daz", "facs_bs_JawOpen"),
        ("metahuman", "MetaHuman", "CTRL_expressions_jawOpen"),
        ("microsoft_22", "Microsoft", "aa_02"),
        ("papagayo_preston_blair", "Preston Blair", "AI"),
        ("rhubarb", "Rhubarb", "D"),
    ],
)
def test_each_family_opens_its_own_key_on_ah_and_rests_in_silence(shared, names, family, opener):
    names = json.loads((shared / "heads/rig_names.json").read_bytes())[names]["names"]
    assert recognised(names)[0].startswith(family)
    values = values_of(names)
    assert max(values, key=lambda name: values[name][at("ah")]) == opener
    assert all(abs(column[at("silence")]) < 1e-3 for column in values.values())


@pytest.mark.parametrize(
    ("names", "family", "jaw", "followers"),
    [
        ("rocketbox_face_bones", "Rocketbox", "Bip01 MJaw", 17),
        ("rigify_face_legacy", "Rigify", "jaw_master", 13),
        ("rigify_face_upgraded", "Rigify", "jaw_master", 13),
        ("cc_bones", "Character Creator", "CC_Base_JawRoot", 0),
        ("makehuman_default_face_bones", "Jaw bone", "jaw", 0),
        ("auto_rig_pro", "Jaw bone", "c_jawbone.x", 0),
    ],
)
def test_each_skeleton_gives_its_jaw(shared, names, family, jaw, followers):
    names = json.loads((shared / "heads/rig_names.json").read_bytes())[names]["names"]
    skeleton = recognise_bones(tuple(names))
    assert skeleton.family.startswith(family)
    assert (skeleton.roles["jaw"], len(skeleton.followers)) == (jaw, followers)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("A E I O U B-M F-V", {"aa": "A", "ou": "U", "PP": "B-M", "FF": "F-V"}),
        ("Ah Ee Oo M.B.P F.V Th", {"aa": "Ah", "ih": "Ee", "PP": "M.B.P", "TH": "Th"}),
        ("ph_AA ph_BMP ph_FV ph_W-Q ph_CDGKNRSYZ", {"PP": "ph_BMP", "SS": "ph_CDGKNRSYZ"}),
        ("MBP NLTDR FV TH GK SH O EHSZ AA IY", {"nn": "NLTDR", "kk": "GK", "ih": "IY", "aa": "AA"}),
        ("AI O E U etc L WQ B-M F-V", {"aa": "AI", "DD": "etc", "PP": "B-M"}),
        ("あ い う え お B-M F-V", {"aa": "あ", "PP": "B-M", "FF": "F-V"}),
        ("jawOpenShape mouthPuckerShape", {"mouthPucker": "mouthPuckerShape"}),
        ("Open vrc.blink Smile Kiss", {"eyeBlinkLeft": "vrc.blink", "mouthPucker": "Kiss"}),
        (
            "A I U EyesClosed Smile.L Smile.R",
            {"eyeBlinkRight": "EyesClosed", "mouthSmileLeft": "Smile.L"},
        ),
        (
            " ".join(
                f"Expressions_{name}_{end}"
                for name in ("mouthOpen", "mouthOpenLarge", "mouthClosed", "eyeClosedL")
                for end in ("min", "max")
            ),
            {"jawOpen": "Expressions_mouthOpen_max", "eyeBlinkLeft": "Expressions_eyeClosedL_max"},
        ),
    ],
)
def test_makers_own_names_are_recognised(names, expected):
    description, links = recognised(names.split())
    assert description
    assert {source: name for source, (_, name, _), *_ in links}.items() >= expected.items()


@pytest.mark.parametrize("mouth", ["cc_profile_STD", "cc4_visemes"])
@pytest.mark.parametrize(
    "eyes", ["Eye_{eye}_Look_{way}", "Eye_Look_{Way}_{eye}", "CTRL_eyeLook{Way}{eye}"]
)
def test_the_eyes_are_not_crossed(shared, mouth, eyes):
    def name(eye, way):
        return eyes.format(eye=eye, way=way[0], Way=way)

    names = json.loads((shared / "heads/rig_names.json").read_bytes())[mouth]["names"]
    names = [each for each in names if "Look" not in each]
    _, links = recognised([*names, *(name(eye, way) for eye in "LR" for way in ("Left", "Right"))])
    assert {link.source: link.control.path for link in links if "Look" in link.source} == {
        "eyeLookInLeft": name("L", "Right"),
        "eyeLookOutLeft": name("L", "Left"),
        "eyeLookInRight": name("R", "Left"),
        "eyeLookOutRight": name("R", "Right"),
    }


def test_a_character_with_several_sets_uses_only_the_fullest():
    description, links = recognised([*"aiueo", *(f"viseme_{name}" for name in OCULUS), *SHAPES])
    assert description == "ARKit, 52 shapes"
    assert {link.control.path for link in links} == set(SHAPES)


def test_visemes_beat_a_lone_jaw_and_borrow_its_blinks():
    _, links = recognised(["jawOpen", "eyeBlink_L", *OCULUS])
    assert {link.control.path for link in links} == {"eyeBlink_L", *OCULUS}


def test_a_copy_or_a_corrective_is_not_keyed_beside_the_shape_itself():
    _, links = recognised([*SHAPES, "jawOpen.001", "mouthClose_jawOpen"], ["jawOpen"])
    assert [link.control[:2] for link in links if link.source == "jawOpen"] == [
        ("0", "jawOpen"),
        ("1", "jawOpen"),
    ]


@pytest.mark.parametrize("names", [["Key 1"], ["Door_Open", "Eye_Open"], ["Brow_A", "Brow_E"], []])
def test_names_that_only_end_like_a_mouth_shape_are_not_one(names):
    assert recognised(names) == ("", ())


@pytest.mark.parametrize("names", ["aiueo", "あいうえお", "AOI", ["A"]])
def test_vowels_never_sum_to_more_than_one_and_are_all_off_on_a_p(names):
    weights = np.array(list(values_of(names).values()))
    assert weights.min() >= 0
    assert weights.sum(axis=0).max() <= 1 + 1e-6
    assert weights[:, at("p")].max() == 0
    assert weights[0, at("ah")] > 0.9


def test_one_open_key_follows_the_gap_between_the_lips():
    (opening,) = values_of(["Mouth Open"]).values()
    assert opening[at("ah")] > 2 * opening[at("ee")] > 0
    assert opening[at("p")] <= 0


@given(seed=st.integers(0, 1000), rest_gap_mm=st.floats(-2, 3))
def test_lips_seal_and_never_cross_however_strong_a_character_made_its_shapes(seed, rest_gap_mm):
    rig = Rig.of(recognised(SHAPES)[1])
    effect = rig.gap_effect_mm * np.random.default_rng(seed).uniform(0.6, 1.6, len(rig.gains))
    limits = np.float32([[0], [1]]).repeat(len(SHAPES), axis=1)
    rig = replace(rig, rest_gap_mm=rest_gap_mm, gap_effect_mm=np.float32(effect), limits=limits)
    gap = rest_gap_mm + rig.values(FACE) @ (rig.gains.T @ effect)
    assert gap[at("p")] < 0.01
    assert gap.min() > min(rest_gap_mm, 0) - 0.5
    assert gap[at("ah")] > 14


@pytest.mark.parametrize("turn", [(0, 0, 0), (np.pi / 2, 0, 0), (0, 2.2, 0), (0.4, -1.1, 2)])
@pytest.mark.parametrize("scale", [0.01, 100])
def test_lips_are_found_at_any_scale_and_orientation(shared, turn, scale):
    head, to_scene = ict_donor(shared), scale * matrices(np.array(turn, float))
    opened = head.rest + head.moves[SHAPES.index("jawOpen")]
    mouth = find_mouth(head.rest @ to_scene, opened @ to_scene, head.triangles)
    upper, lower, left, right = (head.rest[mouth.vertices] * mouth.shares[..., None]).sum(axis=1)
    assert np.linalg.norm([upper - head.rest[5533], lower - head.rest[5517]], axis=1).max() < 0.003
    assert 0.04 < left[0] - right[0] < 0.052


def test_a_shape_that_parts_no_lips_finds_no_mouth(shared):
    head = ict_donor(shared)
    for shape in ("browInnerUp", "cheekPuff", "tongueOut"):
        assert not find_mouth(
            head.rest, head.rest + head.moves[SHAPES.index(shape)], head.triangles
        )


@settings(max_examples=4)
@given(seed=st.integers(0, 1000), turn=st.integers(0, 3), scale=st.sampled_from([0.01, 1, 100]))
def test_shapes_are_guessed_in_any_order_at_any_scale_and_heading(shared, seed, turn, scale):
    head, order = ict_donor(shared), np.random.default_rng(seed).permutation(len(SHAPES))
    to_scene = scale * matrices(np.array([0, turn * np.pi / 2, 0])).round()
    moves = np.float32(head.moves[order] @ to_scene)
    face = find_face(Shapes(head.rest @ to_scene, head.triangles, moves, np.eye(3)[1]))
    found = {
        source: SHAPES[order[key]] for source, key, _ in guess(face, ("speak", "blink", "smile"))
    }
    assert found.keys() >= {
        "jawOpen",
        "mouthClose",
        "mouthPucker",
        "eyeBlinkLeft",
        "mouthSmileRight",
    }
    assert list(found) == list(found.values())


@given(st.integers(0, 10**6), st.integers(3, 200), st.integers(1, 9), st.sampled_from([0, 0.3, 1]))
def test_guessing_at_any_mesh_gives_an_answer_or_none(seed, count, keys, depth):
    random = np.random.default_rng(seed)
    rest = random.normal(size=(count, 3)).round(seed % 3) * (1, 1, depth)
    near = np.linalg.norm(rest - rest[0], axis=1) <= random.uniform(0, 3)
    moves = np.float32(random.normal(size=(keys, count, 3)) * near[:, None] * 0.3)
    faces = np.argsort(np.linalg.norm(rest[:, None] - rest, axis=2), axis=1)[:, :3]
    shapes = Shapes(rest, faces, moves, np.eye(3)[1])
    with np.errstate(all="raise", under="ignore"):
        for opening, has in ((None, ()), (np.float64(moves[0]), ("aa",)), (0 * rest, ("jawOpen",))):
            face = find_face(shapes, opening)
            assert all(0 <= key < keys for _, key, _ in (guess(face, missing(has)) if face else ()))


def test_the_reference_table_is_what_its_head_measures(shared):
    for stored, measured in zip(
        reference_face(), measure(shared / "heads/ict_head.npz"), strict=True
    ):
        np.testing.assert_allclose(stored, measured, atol=0.05)


@given(st.text(), st.text(), st.floats(-9, 9), st.floats(-9, 9))
def test_a_preset_reads_back_as_it_was_saved(name, path, gain, offset):
    mapping = Mapping((Link("aa", Control(name, path, 2), gain, offset),))
    assert Mapping.from_json(mapping.to_json()) == mapping


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2, "links": "of another kind"}', "newer Lipwright"),
        ("[1, 2]", "not a Lipwright mapping"),
        ('{"version": 1, "cue_set": "none", "links": []}', "not a Lipwright mapping"),
        (Mapping((Link("aa", Control("", ""), float("nan")),)).to_json(), "not a Lipwright"),
    ],
)
def test_a_preset_that_cannot_be_used_says_why(text, cause):
    with pytest.raises(LipwrightError, match=cause):
        Mapping.from_json(text)


def test_six_drawings_stand_in_for_all_nine_cues():
    links = tuple(Link(cue, Control("", ""), n) for n, cue in enumerate("ABCDEF", 1))
    ((rest, values),) = drawn_values(Mapping(links, "rhubarb"), "XAGHF").values()
    assert (rest, values.tolist()) == (1, [1, 1, 2, 3, 6])
