"""Build and validate the extension's zip with Blender's own tool, which the bpy wheel holds."""

import importlib.metadata
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def build(folder: Path) -> Path:
    files = importlib.metadata.files("bpy") or ()
    tool = [sys.executable, next(each.locate() for each in files if each.name == "blender_ext.py")]
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    path = folder / f"{manifest['id']}-{manifest['version']}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run([*tool, "build", "--source-dir", ROOT, "--output-filepath", path], check=True)
    subprocess.run([*tool, "validate", path], check=True)
    return path


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
