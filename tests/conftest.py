import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]

# The checkout is the package, whatever its folder is called.
_spec = importlib.util.spec_from_file_location("lipwright", ROOT / "__init__.py")
sys.modules["lipwright"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["lipwright"])

# Blender reads this as it is imported. No test may touch the user's own settings.
_resources = tempfile.TemporaryDirectory(prefix="lipwright-tests-")
os.environ["BLENDER_USER_RESOURCES"] = _resources.name
os.environ["LIPWRIGHT_LIBRARY"] = str(Path(_resources.name) / "library")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party data beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the third-party data in ../shared")
    return folder


@pytest.fixture(scope="session")
def perform():
    """`perform(path, **settings)` is the real model's Performance, from the run's one worker."""
    from lipwright.options.settings import Settings
    from lipwright.runtime.task import finish
    from lipwright.runtime.worker import WORKER

    @cache
    def perform(path, **options):
        return finish(WORKER.perform(Path(path), Settings(**options)))

    return perform


@pytest.fixture(scope="session")
def line():
    """The demo's spoken line."""
    return ROOT / "demo" / "line.flac"


@pytest.fixture(scope="session")
def performance(perform, line):
    return perform(line)


@pytest.fixture(scope="session")
def package_path(tmp_path_factory):
    """A folder from which another process can import the checkout as `lipwright`."""
    folder = tmp_path_factory.mktemp("path")
    if os.name == "nt":  # A link needs special rights there.
        left_out = shutil.ignore_patterns(".*", "build", "dist", "tests")
        shutil.copytree(ROOT, folder / "lipwright", ignore=left_out)
    else:
        (folder / "lipwright").symlink_to(ROOT, target_is_directory=True)
    return folder


@pytest.fixture(scope="session")
def extension_zip(tmp_path_factory):
    """For this system. scripts/run.py builds it once, and names it in LIPWRIGHT_ZIP."""
    if built := os.environ.get("LIPWRIGHT_ZIP"):
        return Path(built)
    folder, python = tmp_path_factory.mktemp("zip"), os.environ.get("LIPWRIGHT_PYTHON")
    build = [python or sys.executable, ROOT / "scripts" / "build_zip.py"]
    subprocess.run([*build, folder, "--system", "here"], check=True)
    return next(folder.glob("*.zip"))
