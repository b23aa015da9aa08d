"""ONNX Runtime computes what torch does, from weights that are checked as they are read."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lipwright.errors import LipwrightError
from lipwright.inference.audio import read_audio
from lipwright.inference.backends import Backend, onnx
from lipwright.inference.backends.devices import Device
from lipwright.inference.backends.pytorch import TorchRunner
from lipwright.inference.engine import Engine
from lipwright.inference.networks.graphs import GRAPHS, KINDS
from lipwright.inference.networks.weights import as_module
from lipwright.inference.stored import FOLDER
from lipwright.inference.windows import Capacity, Windows
from lipwright.motion import text_tower
from lipwright.motion.lips import REFERENCE
from lipwright.options.settings import Settings

EXACT = Device("cpu", torch.float32)
ENGINES = ("precise", "expressive", "streaming")


def gap_mm(engine, samples, name):
    take = engine.perform(samples, Settings(engine=name))
    return REFERENCE.gap_mm(take.neutral + take.style)


def assert_agrees_with_torch(name, card=None, cases=3):
    """On noise, on silence and on a single frame; and as a stream's first step and a later one."""
    weights, graph = Backend("cpu").weights(name), GRAPHS[name]
    module = as_module(weights, KINDS[name.partition(".")[0]])
    exported = onnx.network(FOLDER / "graphs" / f"{name}.onnx", weights, card)
    reference, random = TorchRunner(EXACT).wrap(name, module), np.random.default_rng(0)
    for frames, level in ((25, 1), (26, 0), (1, 1))[:cases]:
        lengths = {"batch": 2, "frames": frames, "spectra": 2 * frames + 1}
        shapes = [[lengths.get(n, n) for n in shape] for shape in graph.shapes(module)]
        inputs = [level * random.random(shape, np.float32) for shape in shapes]
        with torch.inference_mode():
            past = [each.numpy() for each in graph.past_of(module, [*map(torch.tensor, inputs)])]
        for kept in ([], past) if past else ([],):
            for ours, theirs in zip(
                exported(*inputs, *kept), reference(*inputs, *kept), strict=True
            ):
                assert ours.shape == theirs.shape
                assert np.abs(ours - theirs).max() < 2e-3 * (np.abs(theirs).max() + 0.01)


@pytest.mark.parametrize("name", GRAPHS)
def test_every_shipped_graph_computes_what_its_torch_code_does(name):
    assert_agrees_with_torch(name)


def test_integers_give_the_lips_of_torch_in_float32(line):
    samples, fast, exact = read_audio(line)[:32_000], Engine("cpu"), Engine(EXACT)
    for name in ENGINES:
        assert np.abs(gap_mm(fast, samples, name) - gap_mm(exact, samples, name)).mean() < 0.15


def test_no_engine_imports_torch_and_onnx_runtime_is_told_to_send_nothing(package_path):
    script = f"""
import os, sys, numpy
os.environ["ORT_DISABLE_TELEMETRY"] = "0"
seen = []
sys.addaudithook(
    lambda event, about: event == "import" and about[0] == "onnxruntime"
    and seen.append(os.environ["ORT_DISABLE_TELEMETRY"])
)
from lipwright.inference import live, sync
from lipwright.inference.tracking import faces
engine, sound = live.Engine("cpu"), numpy.ones(800, "f")
for name in {ENGINES}:
    engine.perform(sound, live.Settings(engine=name))
sync.Checker(engine).hear(sound)
assert "torch" not in sys.modules and seen[0] == "1"
"""
    subprocess.run([sys.executable, "-c", script], cwd=package_path, check=True)


@pytest.mark.parametrize(
    "file", ["encoder.safetensors", "precise.safetensors", "graphs/precise.onnx"]
)
def test_a_file_whose_second_half_is_zeroed_is_named(file, tmp_path):
    shutil.copytree(FOLDER, folder := tmp_path / "weights")
    data = (folder / file).read_bytes()
    (folder / file).write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    with pytest.raises(LipwrightError, match=rf"{(folder / file).stem}\.\w+ is missing or damaged"):
        Engine("cpu", weights_folder=folder).perform(np.ones(800, np.float32), Settings())


def test_a_damaged_table_of_weights_is_named(tmp_path):
    data = bytearray(text_tower.PATH.read_bytes())
    data[len(data) // 2] ^= 1
    (path := tmp_path / "directions.npz").write_bytes(data)
    with pytest.raises(LipwrightError, match=r"directions\.npz is missing or damaged"):
        text_tower.load(path)


def test_the_take_is_the_same_on_any_number_of_cores(line, monkeypatch):
    samples, takes = np.tile(read_audio(line), 2), []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        takes.append(Engine("cpu").perform(samples, Settings()))
    assert takes[0].phones == takes[1].phones
    assert np.allclose(takes[0].style, takes[1].style, atol=1e-4)


def test_a_long_sounds_half_precision_leaves_the_lips_as_they_are(line, monkeypatch):
    samples = read_audio(line)
    full = gap_mm(Engine("cpu"), samples, "precise")
    monkeypatch.setattr("lipwright.inference.engine._REMEMBERED_FRAMES", 10)
    engine = Engine("cpu")
    assert np.abs(gap_mm(engine, samples, "precise") - full).max() < 0.1
    assert engine.hear(samples).log_posteriors.dtype == np.float16


def test_auto_looks_for_a_card_only_when_a_sound_is_long(monkeypatch):
    asked = []
    monkeypatch.setattr("lipwright.inference.backends._cards", lambda *x: asked.append(x) or ())
    engine = Engine()
    engine.hear(np.zeros(10 * 16_000, np.float32))
    assert not asked
    engine.hear(np.zeros(61 * 16_000, np.float32))
    assert len(asked) == 1


@given(st.integers(1, 2000), st.integers(1, 5), st.integers(1, 4))
def test_windows_cover_any_length_exactly_once(frames, batch, calls):
    clock, lengths, done = np.arange(frames, dtype=float)[:, None], [], []
    (joined,) = Windows(100, 20, batch).run(
        lambda part: lengths.append(part.shape[1]) or [part * 2],
        clock,
        progress=done.append,
        capacity=Capacity(calls=calls),
    )
    assert np.allclose(joined, clock * 2)
    assert max(lengths) <= 100
    assert done == sorted(done)
    assert done[-1] == 1


@given(st.integers(101, 2000))
def test_windows_that_disagree_are_joined_without_a_step(frames):
    levels = iter(range(100))
    (joined,) = Windows(100, 20).run(lambda part: [part + next(levels)], np.zeros((frames, 1)))
    assert np.abs(np.diff(joined, axis=0)).max() < 0.1
