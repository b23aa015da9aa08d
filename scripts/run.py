"""Set up whatever is missing, then run the demo, the tests or the linters, or build the zips.

Any Python 3.9 or later runs this. It keeps its environments in folders named .venv*.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT.parent / "shared" / "tools"
PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
FOR_BLENDER = """libegl-mesa0 libegl1 libgl1 libgl1-mesa-dri libgles2 libsm6 libxfixes3 libxi6
libxkbcommon0 libxrender1 libxxf86vm1""".split()
FOR_TESTS = "ffmpeg libvulkan1 pulseaudio pulseaudio-utils xauth xdotool xvfb".split()
BESIDE_BLENDER = ("hypothesis", "openpyxl", "pytest")
ON_BLENDER_5_0 = "test_character or test_guessing or test_linked or test_still_faces or nla"
"""5.0 differs from both its neighbours in shape keys' defaults, the NLA and importing FBX."""
ON_WINDOWS = ("tests/blender/test_extension.py", "tests/test_command_line.py")
IN_THE_WINDOW = "first_minutes or demo_head"
SCREEN = ("xvfb-run", "--auto-servernum", "--server-args", "-screen 0 1280x1000x24")
LONGEST_SECONDS = 20 * 60
"""The time limit of one job in CI, so that one that hangs still has its log printed."""

_lane = threading.local()
"""Where jobs run side by side, each has a `log` of its own."""


def run(*command: object, cwd: Path = ROOT, **variables: str) -> None:
    words = [str(word) for word in command]
    log = getattr(_lane, "log", sys.stdout)
    print("+", *words, file=log, flush=True)
    streams = (
        {}
        if log is sys.stdout
        else {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "timeout": LONGEST_SECONDS}
    )
    if code := subprocess.run(
        words, cwd=cwd, env={**os.environ, **variables}, **streams
    ).returncode:
        sys.exit(code)


def output(*command: object) -> str:
    """What a command prints, or nothing if it cannot be run or fails."""
    try:
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def install_debian_packages(names: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    status = ("dpkg-query", "--show", "--showformat=${db:Status-Status}")
    if missing := [each for each in names if "not-" in (output(*status, each) or "not-")]:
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


@cache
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


def main_environment(extras: str = "blender,test,lint") -> Path:
    """Lipwright and Blender 4.5."""
    install_debian_packages(FOR_BLENDER + FOR_TESTS * ("test" in extras))
    return environment(".venv", "3.11", "--editable", f".[{extras}]", "bpy==4.5.*")


def newer_blender(version: str) -> Path:
    """Blender alone, as users have it."""
    name, python = {"5.0": (".venv-blender50", "3.11"), "5.2": (".venv-blender5", "3.13")}[version]
    return environment(name, python, f"bpy=={version}.*", *BESIDE_BLENDER)


@cache
def install_readers() -> None:
    """The tests that play exports in other people's readers skip without Node.js."""
    folder = ROOT / "tests" / "readers"
    if (npm := shutil.which("npm")) and (folder / "package.json").exists():
        run(npm, "install", "--no-package-lock", "--no-audit", "--no-fund", cwd=folder)


@cache
def zip_for(system: str) -> str:
    """The path of a system's zip. It is built once, for all the tests that install it."""
    shutil.rmtree(folder := ROOT / "build" / f"zip-{system}", ignore_errors=True)
    run(main_environment(), ROOT / "scripts" / "build_zip.py", folder, "--system", system)
    return str(next(folder.glob("*.zip")))


def can_emulate(what: str) -> bool:
    """The tools build a Debian of their own, and take programs from conda-forge."""
    lacking = {
        "the tools in ../shared": not TOOLS.is_dir(),
        "root on Debian": not (shutil.which("apt-get") and os.geteuid() == 0),
        "micromamba": not shutil.which("micromamba"),
    }
    if needs := [need for need, is_lacking in lacking.items() if is_lacking]:
        print(f"Skipped {what}: it needs {' and '.join(needs)}.", flush=True)
    return not needs


def demo(arguments: list[str]) -> None:
    run(main_environment("blender"), "-m", "lipwright", "demo", *arguments, cwd=Path.cwd())


def test_without_blender(arguments: list[str]) -> None:
    install_readers()
    run(main_environment(), "-m", "pytest", "tests", "--ignore", "tests/blender", *arguments)


def test_on(version: str, arguments: list[str]) -> None:
    """Blender shares no process with the model: beside it, bpy 4.5 can hang at exit."""
    install_readers()
    worker, tests = main_environment(), ["tests/blender"]
    if version == "5.0":
        tests += ["-k", ON_BLENDER_5_0]
    python = worker if version == "4.5" else newer_blender(version)
    variables = {"LIPWRIGHT_PYTHON": str(worker), "LIPWRIGHT_ZIP": zip_for("here")}
    run(python, "-m", "pytest", *tests, *arguments, **variables)


def test(arguments: list[str]) -> None:
    test_without_blender(arguments)
    for version in ("4.5", "5.2", "5.0"):
        test_on(version, arguments)


def gpu(arguments: list[str]) -> None:
    if can_emulate("WebGPU"):
        tests = ("-m", "pytest", "tests/test_gpu.py", *arguments)
        run(TOOLS / "software-gpu", main_environment(), *tests)


@cache
def install_windows() -> None:
    needed = output(main_environment(), ROOT / "scripts" / "wheels.py", "windows-x64", "3.11")
    install = (TOOLS / "windows-python", "--install")
    run(*install, "bpy==4.5.*", "numpy<2", *BESIDE_BLENDER)
    run(*install, "--no-deps", *needed.split())
    run(TOOLS / "windows-python", "--version")


def windows(arguments: list[str]) -> None:
    """Run a few tests under Wine, or those that are named, such as tests/blender."""
    if can_emulate("Windows"):
        install_windows()
        for tests in [arguments] if arguments else [[each] for each in ON_WINDOWS]:
            variables = {"LIPWRIGHT_ZIP": "Z:" + zip_for("windows-x64")}
            run(TOOLS / "windows-python", "-m", "pytest", *tests, **variables)


def window(arguments: list[str]) -> None:
    """Run the tests in a real window, the only place where panels, timers and modal
    operators run.
    """
    if can_emulate("the real window"):
        variables = {
            "LIPWRIGHT_BLENDER": str(TOOLS / "real-blender"),
            "LIPWRIGHT_ZIP": zip_for("here"),
        }
        run(*SCREEN, main_environment(), "-m", "pytest", "tests/window", *arguments, **variables)


def lint(arguments: list[str]) -> None:
    python = main_environment()
    run(python, "-m", "ruff", "check", ".")
    run(python, "-m", "ruff", "format", "--check", ".")
    with tempfile.TemporaryDirectory() as folder:  # mypy names a package after its folder.
        Path(folder, "lipwright").symlink_to(ROOT, target_is_directory=True)
        settings = ("--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / ".mypy_cache")
        run(python, "-m", "mypy", *settings, "-p", "lipwright", *arguments, cwd=Path(folder))


def side_by_side(jobs: dict[str, Callable[[], object]]) -> list[str]:
    """Two at a time, each printed whole when it ends. Returns the names of those that failed."""

    def succeeds(name: str) -> bool:
        started, outcome = time.monotonic(), "passed"
        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as _lane.log:
            try:
                jobs[name]()
            except (SystemExit, subprocess.TimeoutExpired):
                outcome = "FAILED"
            _lane.log.seek(0)
            heading = f"===== {name}: {outcome} in {time.monotonic() - started:.0f} s"
            print(f"{heading}\n{_lane.log.read()}", flush=True)
        return outcome == "passed"

    with ThreadPoolExecutor(2) as lanes:
        running = {name: lanes.submit(succeeds, name) for name in jobs}
    return [name for name, job in running.items() if not job.result()]


def ci(arguments: list[str]) -> None:
    """Everything. What is shared is installed first, so that no two jobs install it at once."""
    install_debian_packages(FOR_BLENDER + FOR_TESTS)
    emulates = can_emulate("installing the emulators")

    def for_tests() -> None:
        install_readers()
        newer_blender("5.2")
        newer_blender("5.0")
        zip_for("here")
        if emulates:
            zip_for("windows-x64")

    def for_emulators() -> None:
        if emulates:
            run(TOOLS / "trixie", "godot3-server wine wine64", "true")
            run(TOOLS / "real-blender", "--version")
            run(TOOLS / "software-gpu", "true")

    os.environ["OMP_NUM_THREADS"] = "1"
    # The longest come first, so that both lanes end together.
    failed = side_by_side({"Emulators": for_emulators, "Pythons": for_tests}) or side_by_side(
        {
            "Blender 4.5": lambda: test_on("4.5", []),
            "Without Blender": lambda: test_without_blender([]),
            "Blender 5.2": lambda: test_on("5.2", []),
            "Windows": lambda: windows([]),
            "The real window": lambda: window(["-k", IN_THE_WINDOW]),
            "WebGPU": lambda: gpu([]),
            "Blender 5.0": lambda: test_on("5.0", []),
            "Linters": lambda: lint([]),
        }
    )
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


def build(arguments: list[str]) -> None:
    run(main_environment("blender"), Path(__file__).with_name("build_zip.py"), *arguments)


if __name__ == "__main__":
    # The environments are installed uncompiled, so without a cache every import would be slow.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    jobs = {each.__name__: each for each in (demo, test, gpu, windows, window, lint, ci)}
    jobs["zip"] = build
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the job")
    options = parser.parse_args()
    jobs[options.job](options.arguments)
