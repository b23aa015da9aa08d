"""`lipwright export`, and what all commands share."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.cli import main
from lipwright.cli._shared import _script
from lipwright.cli._wording import for_command_line
from lipwright.errors import LipwrightError
from lipwright.motion.arkit import SHAPES
from lipwright.motion.formats import formats
from lipwright.motion.lips import REFERENCE
from lipwright.options.exports import FLAME_FORMAT, FORMATS, SCENE_FORMATS
from lipwright.rigs.avatars import fitted_expressions
from lipwright.rigs.formats import curve_format


def export(*arguments):
    return main(["export", *map(str, arguments)])


@pytest.mark.parametrize("fps", [24, 29.97, 60])
def test_a2f_json_shuts_on_p_and_opens_on_ah(line, tmp_path, fps):
    assert export(line, "--out", tmp_path, "--format", "a2f-json", "--fps", fps) == 0
    take = json.loads((tmp_path / "line.json").read_bytes())
    assert (take["exportFps"], sorted(take["facsNames"])) == (fps, sorted(SHAPES))
    assert np.shape(take["weightMat"]) == (take["numFrames"], take["numPoses"])
    gaps = REFERENCE.gap_mm(np.array(take["weightMat"])[:, np.argsort(take["facsNames"])])
    assert gaps[round(4.25 * fps) : round(4.33 * fps)].min() <= 1.5
    assert gaps[round(0.54 * fps)] >= 6


def test_a_folder_is_mirrored_and_one_bad_file_stops_no_other(line, tmp_path, capsys):
    (scene := tmp_path / "in" / "場面 1").mkdir(parents=True)
    shutil.copy(line, scene / "take.2.FLAC")
    (scene / "a.wav").write_text("This is not sound.")
    assert export(tmp_path / "in", "--out", tmp_path / "out") == 1
    assert [each.name for each in tmp_path.glob("out/場面 1/[!.]*")] == ["take.2.json"]
    assert "a.wav" in capsys.readouterr().err


def test_two_sounds_are_not_written_to_one_file(line, tmp_path, capsys):
    assert export(line, shutil.copy(line, tmp_path / "line.wav"), "--out", tmp_path / "out") == 1
    assert "would both be written" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fps", "0"], "--fps is 0"),
        (["--fps", "nan"], "--fps is nan"),
        (["--style-strength", "9"], "from 0 to 2"),
        (["--transcript", "typo.txt"], "no script at typo.txt"),
        (["--format", "flame-npz"], "--flame-model"),
    ],
)
def test_a_bad_option_is_refused_with_its_remedy(line, tmp_path, capsys, arguments, message):
    assert export(line, "--out", tmp_path, *arguments) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_script_is_text_or_a_file_or_the_one_beside_the_sound(tmp_path, encoding):
    (tmp_path / "line.txt").write_text("Café time", encoding)
    assert _script(None, tmp_path / "line.wav") == "Café time"
    assert _script(str(tmp_path / "line.txt"), tmp_path / "other.wav") == "Café time"
    assert _script("Words " * 99, tmp_path / "line.wav") == "Words " * 99
    assert _script("", tmp_path / "line.wav") == _script(None, tmp_path / "other.wav") == ""


def test_a_script_in_a_legacy_encoding_is_named(tmp_path):
    (tmp_path / "line.txt").write_text("Café time", "cp1252")
    with pytest.raises(LipwrightError, match="Save it as UTF-8"):
        _script(None, tmp_path / "line.wav")


def test_help_loads_neither_blender_nor_torch(package_path):
    command = [sys.executable, "-X", "importtime", "-m", "lipwright", "--help"]
    done = subprocess.run(command, cwd=package_path, capture_output=True, text=True, check=True)
    assert "export" in done.stdout
    assert not {"bpy", "torch"} & {each.split()[-1] for each in done.stderr.splitlines()}


def test_the_menu_names_every_format_with_its_ending():
    for name, kind in FORMATS.items():
        if name not in (*SCENE_FORMATS, FLAME_FORMAT):
            assert kind.suffix == curve_format(name).SUFFIX
    assert formats().keys() <= FORMATS.keys()


@pytest.mark.parametrize(
    ("message", "worded"),
    [
        (
            "It hides 3. Set Output to NLA to play both.",
            "It hides 3. Give --output nla to play both.",
        ),
        ("Set Head to On to add to them.", "Give --head-motion on to add to them."),
        ("Try again, or set Device to cpu.", "Try again, or give --device cpu."),
        ("Set Audio Channel to choose one.", "Give --audio-channel to choose one."),
        (
            '"a. B" has moved. Click Update first.',
            '"a. B" has moved. Click Update first (in Blender).',
        ),
        ('"Click Me" is at /a b/c.d. Check it.', '"Click Me" is at /a b/c.d. Check it.'),
    ],
)
def test_a_message_names_the_command_lines_own_options(message, worded):
    assert for_command_line(message) == worded


def test_every_option_that_a_message_asks_to_set_is_one_of_the_commands(capsys):
    with pytest.raises(SystemExit):
        main(["apply", "--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    root = Path(__file__).parents[1]
    layers = ("inference", "motion", "rigs", "scene", "screenplay", "workflows")
    for path in (path for layer in layers for path in root.glob(f"{layer}/**/*.py")):
        for advice in re.findall(r"\b[Ss]et [A-Z]\w*(?: [A-Z]\w*)* to \w+", path.read_text()):
            assert set(re.findall(r"--[a-z-]+", for_command_line(advice)) or [advice]) <= flags


@given(st.text())
def test_rewording_loses_nothing_of_a_users_text(text):
    assert for_command_line(f'There is no object "{text}".').startswith(
        f'There is no object "{text}"'
    )


@given(st.lists(st.lists(st.sampled_from([0, 0.25, 1]), min_size=4, max_size=4), min_size=1))
def test_an_avatars_expressions_give_its_shape_keys_the_values_that_they_had(rows):
    binds = {
        "Wide": {0: 1.0},
        "a": {0: 1.0},
        "i": {1: 0.8, 2: 0.2},
        "joy": {2: 0.5, 3: 1.0},
        "Tear": {4: 1},
    }
    weights = dict(zip(("aa", "ih", "happy", "Tear"), np.transpose(rows), strict=True))
    keys = np.array(rows) @ [
        (1, 0, 0, 0, 0),
        (0, 0.8, 0.2, 0, 0),
        (0, 0, 0.5, 1, 0),
        (0, 0, 0, 0, 1),
    ]
    fitted = fitted_expressions(binds, np.float32(keys))
    assert fitted.keys() == weights.keys()
    assert all(np.allclose(fitted[name], weights[name], atol=1e-3) for name in weights)
