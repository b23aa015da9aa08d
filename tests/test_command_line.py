"""What a shell does for a command on Linux, and leaves undone on Windows."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lipwright.cli import main

PACKAGE = Path(__file__).parents[1] / "__init__.py"
# The checkout is the package, whatever its folder is called.
LIPWRIGHT = f"""
import importlib.util, sys
spec = importlib.util.spec_from_file_location("lipwright", {str(PACKAGE)!r})
sys.modules["lipwright"] = importlib.util.module_from_spec(spec)
from lipwright.cli import main
sys.exit(main())
"""


def command(*arguments):
    return [sys.executable, "-c", LIPWRIGHT, *map(str, arguments)]


@pytest.fixture
def folder(tmp_path, line):
    (folder := tmp_path / "台詞 [1]").mkdir()
    for name in ("一.flac", "二.flac", "three.FLAC.bak"):
        shutil.copy(line, folder / name)
    return folder


def test_wildcards_that_no_shell_expanded_match_and_any_name_can_be_printed(folder):
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    arguments = ("export", folder / "*.flac", "--out", folder / "out")
    done = subprocess.run(command(*arguments), env=variables, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    assert {"一.json", "二.json"} == {x.name for x in (folder / "out").glob("[!.]*.json")} - {
        "report.json"
    }


def test_a_wildcard_that_matches_nothing_is_named(folder, capsys):
    assert main(["export", str(folder / "*.wav"), "--out", str(folder / "out")]) == 1
    assert "*.wav" in capsys.readouterr().err


def test_a_reader_that_has_gone_ends_the_command_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(command("style"), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_setup_tests_the_engines_and_names_the_device(capsys):
    assert main(["setup", "--device", "cpu"]) == 0
    assert capsys.readouterr().out == "Lipwright is ready, on CPU, int8\n"
