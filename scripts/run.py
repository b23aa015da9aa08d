"""Set up whatever is missing, then run the demo, the tests or the linters, or build the zip.

Any Python 3.9 or later runs this. It keeps its environments in .venv and .venv-blender5.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
DEBIAN_PACKAGES = """ffmpeg libegl-mesa0 libegl1 libgl1 libgl1-mesa-dri libgles2 libsm6
libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1""".split()


def run(*command: object, cwd: Path = ROOT, **variables: str) -> None:
    words = [str(word) for word in command]
    print("+", *words, flush=True)
    if code := subprocess.run(words, cwd=cwd, env={**os.environ, **variables}).returncode:
        sys.exit(code)


def output(*command: object) -> str:
    """What a command prints, or nothing if it cannot be run or fails."""
    try:
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def install_system_libraries() -> None:
    """Those that the bpy and mediapipe wheels load on Linux, and ffmpeg for the tests."""
    if not shutil.which("apt-get"):
        return
    status = ("dpkg-query", "--show", "--showformat=${db:Status-Status}")
    if missing := [each for each in DEBIAN_PACKAGES if "not-" in (output(*status, each) or "not-")]:
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        run(*apt, "update", "-qq")
        run(
            *apt,
            "install",
            "-qq",
            "--no-install-recommends",
            *missing,
            DEBIAN_FRONTEND="noninteractive",
        )


def find_python(version: str) -> str:
    """bpy has wheels for only two versions of Python. uv fetches one that this machine lacks."""
    pyenv = Path(output("pyenv", "root") or Path.home() / ".pyenv")
    installed = [[path] for path in pyenv.glob(f"versions/{version}.*/{PYTHON}")]
    for command in ([sys.executable], [f"python{version}"], ["py", f"-{version}"], *installed):
        about = output(
            *command, "-c", "import ensurepip, sys; print(sys.version, sys.executable, sep='|')"
        )
        if about.startswith(version + "."):
            return about.rpartition("|")[2]
    uv = environment(".venv-uv", "", "uv")
    run(uv, "-m", "uv", "python", "install", version)
    return output(uv, "-m", "uv", "python", "find", version)


def environment(name: str, version: str, *requirements: str) -> Path:
    folder = ROOT / name
    python, stamp = folder / PYTHON, folder / "installed"
    if not output(python, "-m", "pip", "--version"):
        run(find_python(version) if version else sys.executable, "-m", "venv", "--clear", folder)
    wanted = {repr(requirements).encode(), (ROOT / "pyproject.toml").read_bytes()}
    if not (stamp.exists() and all(each in stamp.read_bytes() for each in wanted)):
        run(python, "-m", "pip", "install", "--quiet", "--no-compile", *requirements)
        stamp.write_bytes(b"\n".join(wanted))
    return python


def main_environment(extras: str) -> Path:
    """Lipwright, torch and Blender 4.5."""
    install_system_libraries()
    return environment(".venv", "3.11", "--editable", f".[{extras}]", "bpy==4.5.*")


def demo(arguments: list[str]) -> None:
    run(main_environment("blender"), "-m", "lipwright", "demo", *arguments, cwd=Path.cwd())


def test(arguments: list[str]) -> None:
    python = main_environment("blender,test")
    newer = environment(".venv-blender5", "3.13", "bpy==5.2.*", "hypothesis", "pytest")
    # As in the product, Blender shares no process with the model. Beside it, bpy 4.5 hangs at exit.
    run(python, "-m", "pytest", "tests", "--ignore", "tests/blender", *arguments)
    run(python, "-m", "pytest", "tests/blender", *arguments)
    run(newer, "-m", "pytest", "tests/blender", *arguments, LIPWRIGHT_PYTHON=str(python))


def lint(arguments: list[str]) -> None:
    python = main_environment("blender,test,lint")
    run(python, "-m", "ruff", "check", ".")
    run(python, "-m", "ruff", "format", "--check", ".")
    with tempfile.TemporaryDirectory() as folder:  # mypy names a package after its folder.
        Path(folder, "lipwright").symlink_to(ROOT, target_is_directory=True)
        settings = ("--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / ".mypy_cache")
        run(python, "-m", "mypy", *settings, "-p", "lipwright", *arguments, cwd=Path(folder))


def build(arguments: list[str]) -> None:
    run(main_environment("blender"), Path(__file__).with_name("build_zip.py"), *arguments)


if __name__ == "__main__":
    jobs = {"demo": demo, "test": test, "lint": lint, "zip": build}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the job")
    options = parser.parse_args()
    jobs[options.job](options.arguments)
