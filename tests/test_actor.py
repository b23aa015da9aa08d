"""`lipwright actor`, on takes of somebody who opens wider than the standard model does."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
from phone_takes import live_link_take

from lipwright.cli import main
from lipwright.errors import LipwrightError
from lipwright.inference.audio import read_audio
from lipwright.inference.engine import Engine
from lipwright.inference.networks import weights
from lipwright.motion.face import mix
from lipwright.motion.lips import REFERENCE
from lipwright.motion.phones import BILABIALS
from lipwright.options.actors import actor_names, actor_path
from lipwright.options.settings import Settings
from lipwright.training.actor import fine_tuning
from lipwright.training.actor.audition import LEAST_SECONDS, Trial

WIDER = 1.5


@pytest.fixture(scope="module", autouse=True)
def library(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIPWRIGHT_LIBRARY", str(tmp_path_factory.mktemp("library")))
        patch.setattr(fine_tuning, "_STEP_LIMITS", (30, 30))
        yield


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.fixture(scope="module")
def precise(perform, line):
    return perform(line, engine="precise")


def shoot(folder, line, performance, sizes):
    for number, size in enumerate(sizes):
        acted = replace(
            performance, neutral=performance.neutral * size, style=performance.style * size
        )
        live_link_take(folder / f"take_{number}", line, acted, f"lowpass={7000 - 500 * number}")


@pytest.fixture(scope="module")
def takes_needed(precise):
    return int(LEAST_SECONDS / precise.seconds) + 1


@pytest.fixture(scope="module")
def footage(tmp_path_factory, library, line, precise, takes_needed):
    """It has been trained on, with a dubbed take, a copy and a broken file among the good ones."""
    folder = tmp_path_factory.mktemp("studio") / "Ann Ó"
    shoot(folder, line, precise, [WIDER] * takes_needed)
    live_link_take(folder / "dubbed", line, precise, "areverse")
    shutil.copytree(folder / "take_0", folder / "take_0 copy")
    (folder / "broken.mov").write_bytes(b"half a movie")
    return folder


def test_an_actor_is_saved_by_name_keeps_their_own_size_and_still_seals(
    footage, engine, line, capsys
):
    assert main(["actor", str(footage)]) == 0
    out, told = capsys.readouterr()
    assert "LVE (mm)" in out
    assert "broken.mov cannot be read" in told
    assert "copy/Slate_1_iPhone_cal.csv has the same sound" in told
    assert "dubbed/Slate_1_iPhone_cal.csv shows no face speaking in time" in told
    assert actor_names() == ["Ann Ó"]
    gaps_mm = []
    for settings in (Settings(engine="precise"), Settings(engine="precise", model="ann ó")):
        made = engine.perform(read_audio(line), settings)
        gaps_mm.append(REFERENCE.gap_mm(mix(made, made.times, settings).weights))
    standard, own = np.percentile(gaps_mm, 92, axis=1)
    assert own / standard == pytest.approx(WIDER, rel=0.15)
    for start, end, _ in (each for each in made.phones if each.name in BILABIALS):
        assert gaps_mm[1][(made.times > start - 0.03) & (made.times < end)].min() < 1

    saved = actor_path("Ann Ó").read_bytes()
    assert main(["actor", str(footage)]) == 1
    assert "add --replace" in capsys.readouterr().err
    assert actor_path("Ann Ó").read_bytes() == saved


def test_a_model_that_is_worse_on_the_footage_held_out_is_not_saved(
    tmp_path, line, precise, takes_needed, capsys
):
    sizes = [1.8] * takes_needed
    sizes[takes_needed // 2] = 0.7
    shoot(tmp_path, line, precise, sizes)
    model = tmp_path / "former.safetensors"
    model.write_bytes(b"the former model")
    assert main(["actor", str(tmp_path), f"--name={model}", "--replace"]) == 1
    assert "is not saved: on the footage held out, its LVE" in capsys.readouterr().err
    assert model.read_bytes() == b"the former model"


def test_a_model_that_seals_less_is_no_improvement():
    before = Trial(lve_mm=4, mod_mm=2, opening_mm=10, sealed=40, bilabials=40)
    assert "seals 30" in before._replace(lve_mm=3, sealed=30).shortfall(before)
    assert not before._replace(lve_mm=3).shortfall(before)


def test_too_little_footage_several_people_and_dev_rows_are_refused(footage, tmp_path, capsys):
    def refusal(*rows):
        lines = [f"{footage}/take_{n}/Slate_1_iPhone_cal.csv\t{x}" for n, x in enumerate(rows)]
        (tmp_path / "index.tsv").write_text("\n".join(["path\tspeaker\tsplit", *lines]), "utf-8")
        assert main(["actor", str(tmp_path)]) == 1
        return capsys.readouterr().err

    assert f"at least {LEAST_SECONDS} s" in refusal("ann\ttrain", "ann\tdev", "ann\tdev")
    assert "--speaker: ann, bob" in refusal("ann\ttrain", "bob\ttrain")
    assert "no row whose split is train" in refusal("ann\tdev")


def test_a_file_that_is_not_this_releases_actor_is_refused_with_the_reason(engine, tmp_path):
    def refusal(model):
        with pytest.raises(LipwrightError) as error:
            engine.perform(np.zeros(8000, np.float32), Settings(engine="precise", model=str(model)))
        return str(error.value)

    (tmp_path / "torn.safetensors").write_bytes(b"torn")
    header = {"lipwright": json.dumps({"version": weights.FORMAT_VERSION + 1})}
    safetensors.torch.save_file({}, tmp_path / "newer.safetensors", header)
    assert "no actor 'Nobody'" in refusal("Nobody")
    assert "cannot name an actor" in refusal("../Ann")
    assert "is damaged" in refusal(tmp_path / "torn.safetensors")
    assert "not an actor's model" in refusal(weights.FOLDER / "listener.safetensors")
    assert "newer Lipwright" in refusal(tmp_path / "newer.safetensors")
    assert "not fine-tuned on this" in refusal(weights.FOLDER / "precise.safetensors")
