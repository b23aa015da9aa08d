"""What each output was made from, so that a rerun does only what is missing or changed.

Each output has a record of its own, in a folder beside it, so machines never write to one file.
"""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..common.files import file_version, partial_prefix, replacing
from ..errors import LipwrightError
from ..options.paths import files_of
from ..options.settings import Settings
from .jobs import Job, RowResult

_VERSION = 1
_WEIGHTS = sorted((Path(__file__).parents[1] / "weights").glob("*.safetensors"))
_REMEMBERED = ("seconds", "confidence", "flags", "notices")


def recipe(job: Job) -> str:
    """Files count by their bytes, so a batch that is copied or moved is still done."""
    target = job.target
    parts = [_digest(v) if isinstance(v, Path) else v for v in (*_WEIGHTS, *vars(target).values())]
    for row in job.rows:
        parts += [_digest(row.audio), _portable(row.settings)]
        if target.scene:  # A .blend holds its sound's path, and a clip has its sound's name.
            name = str(row.audio.absolute()) if target.format == "blend" else row.audio.name
            parts += [name, row.keying, row.object, row.start_frame, row.clip]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _portable(settings: Settings) -> Settings:
    """With the bytes of a style's or an actor's file in place of where it is."""
    style, model = settings.style, settings.model
    with suppress(LipwrightError):  # A name that cannot be fails its row when that is made.
        for path in files_of(settings):
            style, model = (each.replace(str(path), "") + _digest(path) for each in (style, model))
    return replace(settings, device="auto", style=style, model=model)


def recall(job: Job) -> list[RowResult] | None:
    """What was found when the output was made, or None if it is to be made again."""
    record = _read(job.out)
    if not record or not job.out.is_file():
        return None
    is_current = record["recipe"] == job.recipe and all(
        file_version(Path(path)) == tuple(version) for path, version in record["links"].items()
    )
    if record["output"] != _digest(job.out):
        if job.target.format != "blend":
            return None
        if not is_current:
            raise LipwrightError(
                f"{job.out} has been edited since it was made, and its row has changed. "
                "Move it away, or overwrite it with --force."
            )
    if not is_current:
        return None
    pairs = zip(job.results("kept"), record["rows"], strict=True)
    return [replace(result, **stored) for result, stored in pairs]


def remember(job: Job, results: Sequence[RowResult], links: Sequence[Path]) -> None:
    """`links` are the libraries, pictures and sounds that the scene uses."""
    is_whole = not any(result.error for result in results)
    record = {
        "version": _VERSION,
        "recipe": job.recipe if is_whole else "",
        "links": {str(path): file_version(path) for path in links},
        "output": _digest(job.out),
        "rows": [{name: asdict(each)[name] for name in _REMEMBERED} for each in results],
    }
    with replacing(_record(job.out)) as partial:
        partial.write_text(json.dumps(record))


def forget(out: Path) -> None:
    _record(out).unlink(missing_ok=True)


def sweep(outputs: Sequence[Path]) -> None:
    """Remove what killed processes left of these outputs. Other machines are writing others."""
    folders: dict[Path, set[str]] = {}
    for path in (*outputs, *map(_record, outputs)):
        folders.setdefault(path.parent, set()).add(partial_prefix(path))
    for folder, prefixes in folders.items():
        with suppress(OSError):
            for partial in folder.glob(".*.partial*"):
                if partial.name.partition("-")[0] in prefixes:
                    partial.unlink()


def _record(out: Path) -> Path:
    return out.parent / ".lipwright" / f"{out.name}.done"


def _read(out: Path) -> Any:
    """A record that is damaged, or of another version, only means making the file again."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads(_record(out).read_bytes())
        if record["version"] == _VERSION:
            return record
    return None


def _digest(path: Path) -> str:
    return _digest_once(path, *file_version(path))


@lru_cache(maxsize=64)
def _digest_once(path: Path, *_version: int) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
