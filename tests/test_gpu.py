"""WebGPU, on whatever card there is. `scripts/run.py gpu` emulates one."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from test_backends import ENGINES, EXACT, assert_agrees_with_torch, gap_mm

from lipwright.inference.audio import read_audio
from lipwright.inference.backends import onnx
from lipwright.inference.engine import Engine
from lipwright.inference.networks.graphs import GRAPHS
from lipwright.inference.stored import FOLDER
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import Worker

SOFTWARE = "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"
emulated = pytest.mark.skipif(SOFTWARE not in os.environ, reason="needs the emulated card")


@pytest.fixture(scope="module", autouse=True)
def card():
    if not (cards := onnx.cards(FOLDER)):
        assert SOFTWARE not in os.environ, "the emulated card was not found"
        pytest.skip("needs a graphics card")
    return cards[0].card


@pytest.fixture(scope="module")
def samples(line):
    return read_audio(line)[6400:14_400]


@pytest.fixture(scope="module")
def engine():
    return Engine("gpu")


@pytest.mark.parametrize("name", GRAPHS)
def test_every_graph_runs_on_the_card(name, card):
    assert_agrees_with_torch(name, card, cases=1)


@pytest.mark.parametrize(("name", "side"), [("detector", 128), ("landmarks", 256)])
def test_the_trackers_networks_run_on_the_card(name, side, card):
    picture = np.random.default_rng(0).random((1, 3, side, side), np.float32)
    path = FOLDER / "tracker" / f"{name}.onnx"
    on_card, on_cpu = onnx.network(path, card=card)(picture), onnx.network(path)(picture)
    for ours, theirs in zip(on_card, on_cpu, strict=True):
        assert np.abs(ours - theirs).max() < 2e-3 * np.abs(theirs).max()


@pytest.mark.parametrize("name", ENGINES)
def test_the_lips_are_those_of_torch_in_float32(engine, samples, name):
    exact = gap_mm(Engine(EXACT), samples, name)
    assert np.abs(gap_mm(engine, samples, name) - exact).max() < 0.3 < exact.max() / 20
    assert "WebGPU" in engine.description


def _lost(*inputs):
    raise RuntimeError("The device was lost")


@pytest.mark.parametrize("fault", [_lost, lambda *inputs: [np.full(1, np.nan)]])
def test_the_cpu_finishes_a_job_in_which_the_card_fails(samples, fault, monkeypatch):
    engine, load = Engine("gpu"), onnx.OnnxRunner.load
    monkeypatch.setattr(
        onnx.OnnxRunner,
        "load",
        lambda self, name, weights: (
            fault if self.card and name == "precise" else load(self, name, weights)
        ),
    )
    exact = gap_mm(Engine(EXACT), samples, "precise")
    assert np.abs(gap_mm(engine, samples, "precise") - exact).max() < 0.3
    assert engine.description.startswith("CPU")
    assert "graphics card failed" in engine.backend.notice


def test_a_card_that_gives_wrong_answers_is_not_used(monkeypatch):
    load = onnx.OnnxRunner.load

    def off_by_a_frame(self, name, weights):
        network = load(self, name, weights)
        return lambda *x: [np.roll(each, bool(self.card), axis=1) for each in network(*x)]

    monkeypatch.setattr(onnx.OnnxRunner, "load", off_by_a_frame)
    assert "wrong answer" in Engine("gpu").backend.notice


def test_the_cpu_does_the_job_of_a_worker_that_the_card_took_down(line):
    worker = Worker()
    task = worker.perform(line, Settings(device="gpu"))
    while next(task).text != "Trying the graphics card":
        time.sleep(0.002)
    os.kill(worker.process.pid, 9)
    assert finish(task).phones
    assert worker.description.startswith("CPU")
    assert "graphics card failed" in worker.notice
    worker.stop()


@emulated
def test_auto_leaves_a_slow_card_alone_and_says_nothing():
    tries = []
    backend = Engine(before_card=lambda: tries.append(1)).backend
    backend.try_card()
    backend.try_card()
    assert tries == [1]
    assert (backend.description, backend.notice) == ("CPU, int8", "")


@emulated
def test_a_card_that_cannot_start_falls_back(package_path):
    variables = {name: value for name, value in os.environ.items() if name != SOFTWARE}
    variables["VK_DRIVER_FILES"] = os.devnull
    command = [sys.executable, "-m", "lipwright", "setup"]
    done = subprocess.run(command, cwd=package_path, env=variables, capture_output=True, check=True)
    assert b"ready, on CPU" in done.stdout


def test_cuda_or_mps_that_torch_lacks_is_the_card(engine):
    assert Engine("cuda" if sys.platform == "darwin" else "mps").description == engine.description
