"""Write the takes of a .blend as they play, or a file for each sound or capture.

The curve files of a sound need no Blender.
"""

import argparse
from pathlib import Path

from ..batch.jobs import RowResult, clash
from ..errors import LipwrightError
from ..options.exports import FORMATS
from ._jobs import add_row_options, add_run_options, row_for, run_rows

_SOUND_SUFFIXES = frozenset(
    """.aac .ac3 .aif .aiff .avi .caf .flac .m4a .mka .mkv .mov .mp2 .mp3 .mp4 .oga .ogg .opus
    .w64 .wav .webm .wma""".split()
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sounds", nargs="+", type=Path, metavar="AUDIO_DIR_OR_BLEND")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where files go")
    add_run_options(parser, f"{', '.join(FORMATS)} (default: a2f-json)")
    add_row_options(parser)
    parser.set_defaults(format="a2f-json")


def run(options: argparse.Namespace) -> int:
    outputs = _outputs(options.sounds, options.out, FORMATS[options.format].suffix)
    # With a name that has no script beside it, this fails only for what is wrong with every row.
    first = next(iter(outputs))
    row_for(options, options.out / ".lipwright" / f"none{outputs[first].suffix}", first)
    if options.clips and len(outputs) > 1:  # Lines of different shots may have one name.
        outputs = {out.with_suffix("") / out.name: shot for out, shot in outputs.items()}
    rows, refused = [], []
    for out, sound in outputs.items():
        try:
            rows.append(row_for(options, sound, out))
        except LipwrightError as error:
            refused.append(RowResult(None, str(sound), str(out), "failed", str(error)))
    return run_rows(options, rows, refused, [*outputs.values()], remember=len(outputs) > 1)


def _outputs(sources: list[Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """Map each file to write to its sound. A folder's subfolders are mirrored."""
    outputs: dict[Path, Path] = {}
    for source in sources:
        for sound, name in _sounds(source):
            output = folder / name.with_suffix(suffix)
            if outputs.setdefault(output, sound) != sound:
                raise LipwrightError(clash(outputs[output], sound, output))
    return outputs


def _sounds(source: Path) -> list[tuple[Path, Path]]:
    if not source.is_dir():
        return [(source, Path(source.name))]
    sounds = [
        (path, path.relative_to(source))
        for path in sorted(source.rglob("[!.]*"))
        if path.suffix.lower() in _SOUND_SUFFIXES and path.is_file()
    ]
    if not sounds:
        raise LipwrightError(f"{source} holds no sound files. Choose another folder.")
    return sounds
