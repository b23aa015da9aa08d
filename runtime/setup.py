"""Set Up: the right torch for this machine, the other packages, and the encoder."""

import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import LipwrightError
from ..options.settings import Settings
from .environment import Environment, requirements
from .process import Process
from .task import Progress, Task
from .worker import WORKER

_ENCODER_MB = 380
_OTHER_PACKAGES_MB = 250
_DISK_PER_DOWNLOAD = 4
"""What is downloaded is on disk three times over once unpacked, and once more while cached."""


@dataclass(frozen=True)
class Torch:
    """One build of torch."""

    device: str
    index: str
    """Its folder at download.pytorch.org, or nothing if it is the build on PyPI."""
    download_mb: int


def choose_torch(system: str, machine: str, has_nvidia: bool) -> Torch:
    if system == "Darwin":
        if machine != "arm64":
            raise LipwrightError(
                "PyTorch is no longer built for Intel Macs. On Apple silicon, use the Apple "
                "silicon build of Blender."
            )
        return Torch("Apple GPU", "", 100)
    if has_nvidia and machine.lower() in ("x86_64", "amd64"):
        return Torch("CUDA", "cu130" if system == "Windows" else "", 3000)
    return Torch("CPU", "cpu" if system == "Linux" else "", 200)


@cache
def this_torch() -> Torch:
    return choose_torch(platform.system(), platform.machine(), bool(shutil.which("nvidia-smi")))


def download_mb(environment: Environment) -> int:
    if environment.packages_problem():
        return this_torch().download_mb + _OTHER_PACKAGES_MB + _ENCODER_MB
    return _ENCODER_MB


def setting_up(repair: bool = False) -> Task[str]:
    """Do whatever is still missing, or all of it to `repair`. Returns the device in use."""
    installation = WORKER.locate()
    environment = installation.environment
    if environment is None or not installation.is_managed:
        yield from WORKER.load(Settings())
        return WORKER.description
    needs_packages = repair or environment.packages_problem()
    if not installation.online and (needs_packages or not installation.encoder_folder):
        raise LipwrightError(
            "Set-up needs to download. Turn on Allow Online Access in Preferences > System > "
            "Network, or name your own Python and encoder folder in the add-on's preferences."
        )
    if repair:
        WORKER.stop()
        yield from _delete(environment.downloads)
        yield from _delete(environment.models)
    if needs_packages:
        yield from _install(environment)
    yield from WORKER.load(Settings(), installation.managed_python())
    environment.stamp_working()
    return WORKER.description


def _install(environment: Environment) -> Task[None]:
    """Into a new folder, which replaces the old one only when it is complete."""
    folder, torch = environment.folder, this_torch()
    staging, downloads = folder / "staging", environment.downloads
    yield from _delete(staging)
    staging.mkdir(parents=True)
    total_mb = torch.download_mb + _OTHER_PACKAGES_MB
    if (free_mb := shutil.disk_usage(folder).free // 10**6) < _DISK_PER_DOWNLOAD * total_mb:
        raise LipwrightError(
            f"Set-up needs {_DISK_PER_DOWNLOAD * total_mb} MB at {folder}, which has {free_mb} MB "
            "free. Make room and try again."
        )
    yield from _run([sys.executable, "-I", "-m", "venv", str(staging / "pip")], staging)
    python = staging / "pip" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # Some of torch's files lie deeper than Windows' usual limit on a path allows.
    target = ("\\\\?\\" if os.name == "nt" else "") + str(staging / "packages")
    pip = [str(python), "-I", "-X", "utf8", "-m", "pip", "install", "--target", target]
    pip += [
        "--no-user",
        "--no-input",
        "--no-compile",
        "--prefer-binary",
        "--cache-dir",
        str(downloads),
    ]
    yield from _run([*pip, *_torch_links(torch), *requirements()["code"]], staging, total_mb)
    yield from _run([*pip, "--no-deps", *requirements()["data"]], staging)
    environment.stamp_installed(staging / "packages")
    WORKER.stop()
    if environment.packages.exists():
        environment.packages.rename(staging / "old")
    (staging / "packages").rename(environment.packages)
    yield from _delete(staging)
    yield from _delete(downloads)


def _torch_links(torch: Torch) -> list[str]:
    """Only torch comes from there. A studio that gives pip its own wheels is left to them."""
    if not torch.index or os.environ.get("PIP_FIND_LINKS"):
        return []
    return ["--find-links", f"https://download.pytorch.org/whl/{torch.index}/torch/"]


def _run(command: Sequence[str], staging: Path, total_mb: int = 0) -> Task[None]:
    """With a `total_mb`, it is pip, whose progress shows in its temporary folder."""
    # /tmp may be too small for CUDA, and on Windows our own folder's path may be too long.
    scratch = Path(tempfile.mkdtemp(dir=None if os.name == "nt" else staging))
    process, packages = Process(command, {"TMPDIR": str(scratch)}), 0
    try:
        while process.exit_code() is None:
            for line in process.new_lines():
                if line.startswith(b"Installing collected packages"):
                    packages = line.count(b",") + 1
            yield (
                _pip_progress(scratch, total_mb, packages) if total_mb else Progress("Preparing", 0)
            )
        if process.exit_code():
            raise LipwrightError(
                f"Set-up failed ({process.last_words()}). Check the connection and click Set Up "
                "to carry on, or Repair to start afresh."
            )
    finally:
        process.end()
        shutil.rmtree(scratch, ignore_errors=True)


def _pip_progress(scratch: Path, total_mb: int, packages: int) -> Progress:
    with suppress(OSError):  # pip moves its files as they are counted.
        if packages:
            done = len(list(scratch.glob("pip-target-*/lib/python/*.dist-info")))
            return Progress(f"Installing {done} of {packages}", done / packages)
        got_mb = sum(each.stat().st_size for each in scratch.glob("pip-unpack-*/*")) // 10**6
        return Progress(f"Downloading: {got_mb} MB", min(got_mb / total_mb, 1))
    return Progress("Installing", 1)


def _delete(folder: Path) -> Task[None]:
    """A folder at a time, since torch has some ten thousand files."""
    for inner, _, _ in os.walk(folder, topdown=False):
        shutil.rmtree(inner, ignore_errors=True)
        yield Progress("Tidying up", 1, waiting=False)
