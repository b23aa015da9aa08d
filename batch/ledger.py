"""What each output was made from, so that a rerun does only what is missing or changed."""

import hashlib
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from ..common.files import file_version, is_file, partial_prefix
from ..common.outputs import digest, read_record, record_path, write_record
from ..errors import LipwrightError
from ..options.paths import files_of
from ..options.settings import Settings
from .jobs import Job, RowResult

_ROOT = Path(__file__).parents[1]
_NOT_AT_WORK = ("benchmarks", "demo", "operators", "panels", "tests", "training")
_REMEMBERED = ("seconds", "confidence", "flags", "notices")


def recipe(job: Job) -> str:
    """Files count by their bytes, so a batch that is copied or moved is still done."""
    target = job.target
    parts = [_maker(), *(digest(v) if isinstance(v, Path) else v for v in vars(target).values())]
    for row in job.rows:
        parts += [digest(row.audio), _portable(row.settings)]
        if target.scene:  # A .blend holds its sound's path, and a clip has its sound's name.
            name = str(row.audio.absolute()) if target.format == "blend" else row.audio.name
            parts += [name, row.keying, row.given, row.object, row.start_frame, row.clip]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


@cache
def _maker() -> str:
    """A digest of this Lipwright's code and weights, since any other might make another file."""
    packages = [each.parent for each in _ROOT.glob("*/__init__.py")]
    folders = [*(each for each in packages if each.name not in _NOT_AT_WORK), _ROOT / "weights"]
    files = [*_ROOT.glob("*.py"), *(path for each in folders for path in each.rglob("[!.]*.*"))]
    shipped = sorted(each for each in files if each.suffix not in (".pyc", ".md"))
    return hashlib.sha256(" ".join([_release(), *map(digest, shipped)]).encode()).hexdigest()


def _release() -> str:
    """A release may differ only in the libraries that it brings."""
    if (manifest := _ROOT / "blender_manifest.toml").is_file():
        return str(tomllib.loads(manifest.read_text("utf-8"))["version"])
    from importlib import metadata

    return next((each.version for each in metadata.distributions(name="lipwright")), "")


def _portable(settings: Settings) -> Settings:
    """The settings with a digest of each style or actor file in place of its path."""
    style, model = settings.style, settings.model
    with suppress(LipwrightError):  # A name that cannot be fails its row when that is made.
        for path in files_of(settings):
            style, model = (each.replace(str(path), "") + digest(path) for each in (style, model))
    return replace(settings, device="auto", style=style, model=model)


def recall(job: Job) -> list[RowResult] | None:
    """What was found when the output was made, or None if it is not up to date.

    A .blend is there to be edited, so one whose rows are the same is up to date whatever it holds.
    """
    record = read_record(job.out)
    if not (record and is_file(job.out) and job.is_whole and record["recipe"] == job.recipe):
        return None
    if any(file_version(Path(path)) != tuple(was) for path, was in record["links"].items()):
        return None
    if job.target.format != "blend" and record["output"] != digest(job.out):
        return None
    pairs = zip(job.results("kept"), record["rows"], strict=True)
    return [replace(result, **stored) for result, stored in pairs]


def remember(job: Job, results: Sequence[RowResult], links: Sequence[Path]) -> None:
    """`links` are the libraries, pictures and sounds that the scene uses."""
    is_whole = job.is_whole and not any(result.error for result in results)
    write_record(
        job.out,
        recipe=job.recipe if is_whole else "",
        links={str(path): file_version(path) for path in links},
        output=digest(job.out),
        rows=[{name: asdict(each)[name] for name in _REMEMBERED} for each in results],
    )


def is_worth_writing(job: Job, results: Sequence[RowResult]) -> bool:
    """A file that lacks a line is better than none, but replaces only one that lacked more."""
    made = sum(not result.error for result in results)
    if not made or (made == len(results) and job.is_whole) or not is_file(job.out):
        return made > 0
    record = read_record(job.out)
    rows = record["rows"] if record and not record["recipe"] else ()
    return 0 < sum(row["seconds"] is not None for row in rows) < made


def sweep(outputs: Sequence[Path]) -> None:
    """Remove what killed processes left of these outputs. Other machines are writing others."""
    folders: dict[Path, set[str]] = {}
    for path in (*outputs, *map(record_path, outputs)):
        folders.setdefault(path.parent, set()).add(partial_prefix(path))
    for folder, prefixes in folders.items():
        with suppress(OSError):
            for partial in folder.glob(".*.partial*"):
                if partial.name.partition("-")[0] in prefixes:
                    partial.unlink()
