"""Choosing torch, and knowing when the installed packages no longer fit."""

import json
import sys

import pytest

from lipwright.errors import LipwrightError
from lipwright.runtime.environment import Environment
from lipwright.runtime.installation import Installation
from lipwright.runtime.setup import choose_torch


@pytest.mark.parametrize(
    ("system", "machine", "has_nvidia", "device", "index"),
    [
        ("Windows", "AMD64", True, "CUDA", "cu130"),
        ("Windows", "AMD64", False, "CPU", ""),
        ("Linux", "x86_64", True, "CUDA", ""),
        ("Linux", "x86_64", False, "CPU", "cpu"),
        ("Darwin", "arm64", False, "Apple GPU", ""),
    ],
)
def test_each_machine_gets_its_torch(system, machine, has_nvidia, device, index):
    torch = choose_torch(system, machine, has_nvidia)
    assert (torch.device, torch.index) == (device, index)


def test_an_intel_mac_is_told_before_anything_is_downloaded():
    with pytest.raises(LipwrightError, match="Intel Macs"):
        choose_torch("Darwin", "x86_64", False)


@pytest.fixture
def environment(tmp_path):
    environment = Environment(tmp_path)
    environment.packages.mkdir()
    environment.stamp_installed(environment.packages)
    assert "not finished" in environment.problem()
    environment.stamp_working()
    return environment


def installed_by(environment, **facts):
    stamp = environment.packages / "lipwright.json"
    stamp.write_text(json.dumps(json.loads(stamp.read_text()) | facts))


def test_packages_outlast_the_blender_that_installed_them(environment):
    installed_by(environment, python="/old/blender/python")
    assert (environment.problem(), environment.interpreter()) == ("", sys.executable)


def test_a_blender_with_another_python_uses_the_old_one_while_that_is_there(environment, tmp_path):
    (old := tmp_path / "python").touch()
    installed_by(environment, python=str(old), version="3.10")
    assert (environment.problem(), environment.interpreter()) == ("", str(old))
    old.unlink()
    assert "This Blender needs" in environment.problem()


def test_a_release_with_other_requirements_asks_for_set_up(environment, monkeypatch):
    monkeypatch.delenv("LIPWRIGHT_PYTHON", raising=False)
    installed_by(environment, requirements={"code": ["torch<2"], "data": []})
    with pytest.raises(LipwrightError, match=r"newer packages\. Click Set Up"):
        Installation(environment=environment).python()
    assert Installation("/studio/python", environment=environment).python().packages is None
    monkeypatch.setenv("LIPWRIGHT_PYTHON", "/farm/python")
    assert Installation("/studio/python").python().executable == "/farm/python"
