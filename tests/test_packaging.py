"""What pip installs works outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = ["--no-deps", "--no-build-isolation"]
NOT_SHIPPED = (".", "benchmarks/", "docs/", "examples/", "scripts/", "tests/")

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")


@pytest.fixture(scope="module")
def tracked():
    listed = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, check=True)
    return [name for name in listed.stdout.decode().splitlines() if (ROOT / name).exists()]


@pytest.fixture(params=["wheel", "git"])
def source(request, tracked, tmp_path):
    if request.param == "git":
        return f"git+{ROOT.as_uri()}"
    for name in tracked:
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "source" / name)
    subprocess.run([*PIP, "wheel", *ALONE, "./source"], cwd=tmp_path, check=True)
    return next(tmp_path.glob("*.whl"))


def test_an_installed_copy_is_whole_and_exports(source, tracked, line, tmp_path):
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", *ALONE, "--target", site, source], check=True)
    wanted = [name for name in tracked if "/" in name and not name.startswith(NOT_SHIPPED)]
    assert [name for name in wanted if not (site / "lipwright" / name).exists()] == []
    assert not (site / "lipwright" / "tests").exists()
    command = [next(site.glob("bin/lipwright*")), "export", line, "--out", "takes"]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)}, check=True)
    assert json.loads((tmp_path / "takes" / "line.json").read_bytes())["numFrames"] == 171


def test_the_wheel_and_the_extension_have_one_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (
        project["version"] == tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    )
