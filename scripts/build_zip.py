"""Build the extension's zip for each system, and validate it with Blender's own tool."""

import argparse
import importlib.metadata
import json
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from wheels import ROOT, SYSTEMS, fetch

MANIFEST = "blender_manifest.toml"
HERE = next(name for name, each in SYSTEMS.items() if each.markers["sys_platform"] == sys.platform)


def shipped() -> list[Path]:
    """What pip installs too, and the licence."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    patterns = ["*.py", "LICENSE", *(f"{each}/*" for each in settings["package-data"]["lipwright"])]
    found = {path for pattern in patterns for path in ROOT.glob(pattern)}
    return sorted(path for path in found if path.is_file() and path.suffix != ".pyc")


def build(system: str, folder: Path, whole_wheels: bool) -> Path:
    wheels, manifest = fetch(system, whole_wheels), (ROOT / MANIFEST).read_text("utf-8")
    about = tomllib.loads(manifest)
    path = folder / f"{about['id']}-{about['version']}-{system.replace('-', '_')}.zip"
    listed = json.dumps([f"./wheels/{each.name}" for each in wheels], indent=4)
    own_lines = f'platforms = ["{system}"]\nwheels = {listed}\n\n'
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, manifest.replace("[permissions]", own_lines + "[permissions]"))
        for each in shipped():
            archive.write(each, each.relative_to(ROOT))
        for each in wheels:
            archive.write(each, f"wheels/{each.name}", zipfile.ZIP_STORED)
    files = importlib.metadata.files("bpy") or ()
    tool = next(each.locate() for each in files if each.name == "blender_ext.py")
    subprocess.run([sys.executable, tool, "validate", path], check=True)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=ROOT / "dist")
    parser.add_argument(
        "--system", choices=[*SYSTEMS, "here"], action="append", help="(default: all)"
    )
    parser.add_argument(
        "--whole-wheels",
        action="store_true",
        help="keep the unused half of ONNX Runtime, as Blender's extensions site requires",
    )
    options = parser.parse_args()
    for system in options.system or SYSTEMS:
        made = build(HERE if system == "here" else system, options.folder, options.whole_wheels)
        print(f"{made}: {made.stat().st_size / 1e6:.0f} MB")
