"""Whatever befalls the worker, the user gets a message and the next try works."""

import os
import signal
import subprocess
import sys
import time
import wave
from pathlib import Path

import numpy as np
import pytest

from lipwright.errors import LipwrightError
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and /proc")


@pytest.fixture(scope="module")
def long_sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("worker") / "long.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).integers(-999, 999, 9_600_000, np.int16))
    return path


@pytest.fixture
def under_way(long_sound, line):
    """A job that the model is part of the way through. Afterwards, another must succeed."""
    task = WORKER.perform(long_sound, Settings())
    while next(task).text != "Listening":
        time.sleep(0.005)
    yield task
    task.close()
    assert finish(WORKER.perform(line, Settings())).seconds == pytest.approx(5.65, abs=0.01)


def test_a_cancelled_job_leaves_the_worker_warm(under_way, line):
    warm = WORKER.process
    under_way.close()
    finish(WORKER.perform(line, Settings()))
    assert WORKER.process is warm


def test_a_second_job_is_refused_while_one_runs(under_way, line):
    with pytest.raises(LipwrightError, match="busy"):
        finish(WORKER.perform(line, Settings()))


def test_a_worker_that_dies_is_reported(under_way):
    os.kill(WORKER.process.pid, signal.SIGTERM)
    with pytest.raises(LipwrightError, match="worker ended"):
        finish(under_way)


@on_linux
def test_a_worker_that_hangs_is_given_up(under_way, monkeypatch):
    os.kill(WORKER.process.pid, signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(WORKER, "patience_seconds", 0.5)
        with pytest.raises(LipwrightError, match="stopped answering"):
            finish(under_way)


@on_linux
def test_cancelling_a_worker_that_hangs_frees_the_next_try(under_way):
    os.kill(WORKER.process.pid, signal.SIGSTOP)
    assert next(under_way).waiting


@on_linux
def test_running_out_of_memory_is_reported(long_sound, line):
    import resource

    finish(WORKER.perform(line, Settings()))
    pages = int(Path(f"/proc/{WORKER.process.pid}/statm").read_text().split()[0])
    limit = pages * resource.getpagesize() + 2**22
    resource.prlimit(WORKER.process.pid, resource.RLIMIT_AS, (limit, limit))
    with pytest.raises(LipwrightError, match="out of memory"):
        finish(WORKER.perform(long_sound, Settings()))
    assert finish(WORKER.perform(line, Settings())).phones


def test_only_an_idle_worker_gives_its_memory_back(under_way):
    WORKER.stop_if_idle(0)
    assert WORKER.process
    under_way.close()
    WORKER.stop_if_idle(60)
    assert WORKER.process
    WORKER.stop_if_idle(0)
    assert not WORKER.process


@on_linux
def test_the_worker_ends_when_its_parent_is_killed(line, package_path):
    script = f"""
import os, pathlib
from lipwright.runtime.worker import WORKER, Settings
task = WORKER.perform(pathlib.Path({str(line)!r}), Settings())
next(task)
print(WORKER.process.pid, flush=True)
os.kill(os.getpid(), 9)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=package_path, capture_output=True)
    pid = int(done.stdout)
    program, deadline = Path(f"/proc/{pid}/exe"), time.monotonic() + 30
    while program.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not program.exists()


def test_a_python_that_is_not_there_is_named(line, monkeypatch, tmp_path):
    from lipwright.runtime.worker import Worker

    monkeypatch.setenv("LIPWRIGHT_PYTHON", str(tmp_path / "python"))
    with pytest.raises(LipwrightError, match=r"python cannot be started.*LIPWRIGHT_PYTHON"):
        finish(Worker().perform(line, Settings()))
