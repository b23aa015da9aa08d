"""A system that Lipwright cannot run on, or a zip with no wheels, is told just that."""

import importlib.util
import platform
import sys

import pytest

from lipwright.runtime.installation import Installation


@pytest.fixture(autouse=True)
def _no_chosen_python(monkeypatch):
    monkeypatch.delenv("LIPWRIGHT_PYTHON", raising=False)


@pytest.mark.parametrize(
    ("system", "machine", "macos", "has_wheels", "told"),
    [
        ("Darwin", "x86_64", "15.1", False, "Intel Macs"),
        ("Darwin", "arm64", "13.6", True, "macOS 14 or later"),
        ("Windows", "ARM64", "", False, "no Lipwright zip for Windows on ARM64"),
        ("Linux", "x86_64", "", False, "has no wheels"),
        ("Darwin", "arm64", "26.0", True, ""),
    ],
)
def test_each_system_is_told_what_it_lacks(system, machine, macos, has_wheels, told, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, (), ""))
    if not has_wheels:
        monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    problem = Installation(is_extension=True).problem()
    assert told in problem
    assert bool(problem) == bool(told)
    assert not Installation("/studio/python", is_extension=True).problem()


def test_the_variable_wins_over_the_preference_and_that_over_blenders_own(monkeypatch):
    assert Installation().python().executable == sys.executable
    assert Installation("/studio/python").python().packages is None
    monkeypatch.setenv("LIPWRIGHT_PYTHON", "/farm/python")
    assert Installation("/studio/python").python().executable == "/farm/python"
