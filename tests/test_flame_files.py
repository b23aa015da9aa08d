"""Reading FLAME's model files, and exporting its parameters, with no Blender."""

import io
import pickle
import sys
import types

import numpy as np
import pytest
import scipy.sparse
from heads import FLAME_LIPS, MOMENTS, flame_stand_in, held_poses, ict_donor

from lipwright.cli import main
from lipwright.errors import LipwrightError
from lipwright.motion.clips import MixedClip
from lipwright.options.settings import Settings
from lipwright.rigs.flame.export import FlameFormat
from lipwright.rigs.flame.model import read_model


@pytest.fixture
def arrays():
    random, count = np.random.default_rng(0), 7
    return {
        "v_template": random.random((count, 3)),
        "f": random.integers(count, size=(4, 3), dtype=np.uint32),
        "shapedirs": random.random((count, 3, 400)),
        "posedirs": random.random((count, 3, 36)),
        "weights": random.random((count, 5)),
        "J_regressor": random.random((5, count)).round(),
    }


@pytest.fixture(scope="module")
def stand_in(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("flame") / "model.npz"
    np.savez(path, **flame_stand_in(shared, ict_donor(shared)))
    return path


def assert_reads(path, arrays):
    model = read_model(path)
    np.testing.assert_allclose(model.expressions[5], arrays["shapedirs"][..., 305], atol=1e-6)
    np.testing.assert_array_equal(model.regressor, arrays["J_regressor"])
    np.testing.assert_array_equal(model.template, arrays["v_template"])


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
@pytest.mark.parametrize("sparse", [scipy.sparse.csc_matrix, scipy.sparse.csr_matrix])
def test_a_pickle_of_chumpy_arrays_is_read_without_chumpy(arrays, tmp_path, protocol, sparse):
    chumpy = types.ModuleType("chumpy")
    chumpy.Ch = type("Ch", (), {"__module__": "chumpy"})
    shapes = chumpy.Ch()
    vars(shapes).update(x=arrays["shapedirs"], _dirty_vars=set(), _itr=None)
    stored = arrays | {"shapedirs": shapes, "J_regressor": sparse(arrays["J_regressor"])}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "chumpy", chumpy)
        (tmp_path / "model.pkl").write_bytes(pickle.dumps(stored | {"bs_style": "lbs"}, protocol))
    assert_reads(tmp_path / "model.pkl", arrays)


def test_an_npz_may_hold_its_regressor_as_a_sparse_matrix(arrays, tmp_path):
    sparse = scipy.sparse.csc_matrix(arrays["J_regressor"])
    np.savez(tmp_path / "model.npz", **arrays | {"J_regressor": sparse})
    assert_reads(tmp_path / "model.npz", arrays)


@pytest.mark.parametrize("suffix", [".pkl", ".npz"])
def test_code_in_a_model_file_is_never_run(arrays, tmp_path, suffix):
    class WritesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    path, stored = tmp_path / f"model{suffix}", arrays | {"weights": WritesAFile()}
    path.write_bytes(pickle.dumps(stored)) if suffix == ".pkl" else np.savez(path, **stored)
    with pytest.raises(LipwrightError, match=r"asks to run .*open"):
        read_model(path)
    assert not (tmp_path / "ran").exists()


def test_the_wrong_file_is_refused_with_its_cause(arrays, tmp_path):
    whole = pickle.dumps(arrays)
    for data, cause in (
        (pickle.dumps({"lips": np.arange(3)}), "has no v_template"),
        (whole[: len(whole) // 2], "is not a FLAME model"),
        (pickle.dumps(arrays | {"weights": np.ones((7, 55))}), "FLAME's joints"),
    ):
        (tmp_path / "model.pkl").write_bytes(data)
        with pytest.raises(LipwrightError, match=cause):
            read_model(tmp_path / "model.pkl")
    with pytest.raises(LipwrightError, match="cannot be read"):
        read_model(tmp_path / "absent.pkl")


def test_exported_vertices_shut_open_and_round(stand_in):
    data = FlameFormat(stand_in, with_vertices=True).encode(MixedClip(held_poses(), 25, Settings()))
    take = np.load(io.BytesIO(data))
    assert take["vertices"].shape == (81, 5023, 3)
    marks = {
        name: 1000 * take["vertices"][round(25 * at), FLAME_LIPS] for name, at in MOMENTS.items()
    }
    gap = {name: upper[1] - lower[1] for name, (upper, lower, *_) in marks.items()}
    width = {name: left[0] - right[0] for name, (*_, left, right) in marks.items()}
    assert -2 < gap["p"] < 0.5
    assert gap["ah"] > 12
    assert width["oo"] < width["ee"] - 10
    assert np.abs(take["expression"]).max() < 10


def test_the_command_exports_the_documented_arrays(stand_in, line, tmp_path):
    options = ["--format", "flame-npz", "--flame-model", str(stand_in), "--out", str(tmp_path)]
    assert not main(["export", str(line), *options])
    take = np.load(tmp_path / "line.npz")
    frames = len(take["jaw_pose"])
    assert {name: take[name].shape for name in take} == {
        "version": (),
        "fps": (),
        "shape": (300,),
        "expression": (frames, 100),
        "global_pose": (frames, 3),
        "neck_pose": (frames, 3),
        "jaw_pose": (frames, 3),
        "eye_pose": (frames, 6),
    }
    assert take["jaw_pose"][:, 0].max() > 0.05
