"""Write a curve file for each sound. This needs no Blender."""

import argparse
from pathlib import Path

from ..errors import LipwrightError
from ..files import replacing
from ..motion.formats import Format, formats
from ..rigs.flame import export as flame
from ..runtime.task import finish
from ..runtime.worker import WORKER
from ..settings import Settings
from ._shared import add_settings, say, settings_for

_SOUND_SUFFIXES = frozenset(
    """.aac .ac3 .aif .aiff .avi .caf .flac .m4a .mka .mkv .mov .mp2 .mp3 .mp4 .oga .ogg .opus
    .w64 .wav .webm .wma""".split()
)
_MOST_FPS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sounds", nargs="+", type=Path, metavar="AUDIO_OR_DIR")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where files go")
    parser.add_argument(
        "--format",
        choices=[*formats(), flame.NAME],
        default="a2f-json",
        help="(default: %(default)s)",
    )
    parser.add_argument(
        "--fps", type=float, default=30.0, metavar="N", help="frames per second (default: 30)"
    )
    add_settings(parser)
    group = parser.add_argument_group(flame.NAME)
    group.add_argument("--flame-model", type=Path, metavar="FILE", help="FLAME's .pkl or .npz")
    group.add_argument("--flame-vertices", action="store_true", help="also write the vertices")


def run(options: argparse.Namespace) -> int:
    if not 1 <= options.fps <= _MOST_FPS:
        raise LipwrightError(f"--fps is {options.fps:g}. Give a number from 1 to {_MOST_FPS}.")
    file_format = _format(options)
    outputs = _outputs(options.sounds, options.out, file_format.SUFFIX)
    if len(outputs) > 1:  # A fault that is not one sound's own is told once.
        finish(WORKER.load(Settings(device=options.device)))
    failed = False
    for output, sound in outputs.items():
        try:
            settings = settings_for(options, sound)
            performance = finish(WORKER.perform(sound, settings))
            with replacing(output) as partial:
                partial.write_bytes(file_format.encode(performance, options.fps, settings))
        except LipwrightError as error:
            say(error)
            failed = True
            continue
        for notice in performance.notices:
            say(f"{sound}: {notice}")
        print(output)
    return int(failed)


def _format(options: argparse.Namespace) -> Format:
    if options.format != flame.NAME:
        return formats()[options.format]
    if not options.flame_model:
        raise LipwrightError(f"{flame.NAME} is fitted to a FLAME model. Give --flame-model.")
    return flame.FlameFormat(options.flame_model, options.flame_vertices)


def _outputs(sources: list[Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """Each file to write, with its sound. A folder's subfolders are mirrored."""
    outputs: dict[Path, Path] = {}
    for source in sources:
        for sound, name in _sounds(source):
            output = folder / name.with_suffix(suffix)
            if outputs.setdefault(output, sound) != sound:
                raise LipwrightError(
                    f"{outputs[output]} and {sound} would both be written to {output}. "
                    "Rename one, or export them to different folders."
                )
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
