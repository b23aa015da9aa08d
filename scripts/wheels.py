"""Fetching the wheels that a zip carries: the project's dependencies, as they are installed here.

So a zip holds the very versions that the tests ran on.
"""

import importlib.metadata
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lipwright.common.files import replacing
from lipwright.runtime.installation import PYTHONS

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lipwright" / "wheels"
LEFT_OUT = {
    "numpy",  # Blender has its own.
    "matplotlib",  # Only `lipwright inspect` draws, and it runs outside Blender.
    "docopt",  # For num2words' command line.
}
FOR_MODEL_TOOLS = ("flatbuffers-", "packaging-", "protobuf-")
UNUSED = re.compile(
    r"onnxruntime/(quantization/|tools/|transformers/|capi/(lib)?onnxruntime\.[\w.]+$)"
)
"""ONNX Runtime's model tools, whose paths are long, and its C library, which is half its size."""


class System(NamedTuple):
    markers: dict[str, str]
    tags: tuple[str, ...]


def _system(system: str, platform: str, machine: str, *tags: str) -> System:
    markers = {"platform_system": system, "sys_platform": platform, "platform_machine": machine}
    return System(markers | {"os_name": "nt" if system == "Windows" else "posix"}, tags)


SYSTEMS = {
    "windows-x64": _system("Windows", "win32", "AMD64", "win_amd64"),
    "macos-arm64": _system("Darwin", "darwin", "arm64", "macosx_14_0_arm64"),
    "linux-x64": _system(
        *("Linux", "linux", "x86_64", "manylinux2014_x86_64"),
        *(f"manylinux_2_{glibc}_x86_64" for glibc in range(28, 4, -1)),
    ),
}
"""The systems, by Blender's names for them."""


def needed(system: str, python: str) -> list[str]:
    """Each package as NAME==VERSION, with those that it needs in turn."""
    versions = {"python_version": python, "python_full_version": f"{python}.0"}
    markers = SYSTEMS[system].markers | versions | {"extra": ""}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    waiting, found = list(project["dependencies"]), {}
    while waiting:
        requirement = Requirement(waiting.pop())
        name = canonicalize_name(requirement.name)
        applies = not requirement.marker or requirement.marker.evaluate(markers)
        if applies and name not in found and name not in LEFT_OUT:
            try:
                installed = importlib.metadata.distribution(name)
            except importlib.metadata.PackageNotFoundError:  # It is only for another system.
                found[name] = f"{name}{requirement.specifier}"
                continue
            found[name] = f"{name}=={installed.version}"
            waiting += installed.requires or []
    return sorted(found.values())


def fetch(system: str, whole: bool = False) -> list[Path]:
    """Fetch the wheels for both of Blender's Pythons.

    They are kept in the cache until the versions change.
    """
    wheels = {}
    for python in PYTHONS:
        wanted = needed(system, python)
        folder = CACHE / f"{system}-{python}"
        stamp = folder / "wanted.txt"
        if not stamp.exists() or stamp.read_text().split() != wanted:
            for old in folder.glob("*.*"):
                old.unlink()
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder]
            pip += ["--no-deps", "--only-binary=:all:", "--python-version", python]
            pip += [f"--platform={tag}" for tag in SYSTEMS[system].tags]
            done = subprocess.run([*pip, *wanted], capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr)
            stamp.write_text("\n".join(wanted))
        wheels |= {path.name: path for path in folder.glob("*.whl")}
    paths = [wheels[name] for name in sorted(wheels)]
    return paths if whole else [slimmed(x) for x in paths if not x.name.startswith(FOR_MODEL_TOOLS)]


def slimmed(wheel: Path) -> Path:
    if not wheel.name.startswith("onnxruntime-"):
        return wheel
    if not (path := wheel.parent / "slim" / wheel.name).exists():
        with (
            replacing(path) as partial,
            zipfile.ZipFile(wheel) as source,
            zipfile.ZipFile(partial, "w") as slim,
        ):
            for entry in (each for each in source.infolist() if not UNUSED.match(each.filename)):
                data = source.read(entry)
                if entry.filename.endswith(".dist-info/RECORD"):
                    rows = data.decode().splitlines(keepends=True)
                    data = "".join(x for x in rows if not UNUSED.match(x.split(",")[0])).encode()
                slim.writestr(entry, data)
    return path


if __name__ == "__main__":
    print(*needed(*sys.argv[1:]))
