"""Film two takes of one sound side by side, in a hidden order, for A/B viewing.

A take is a curve file, or options such as "engine=precise seed=2". Both have the options below.
"""

import argparse
import copy
import random
import shlex
import tempfile
from pathlib import Path
from typing import NoReturn

from ..common.files import replacing
from ..errors import LipwrightError
from ..motion.formats import importer
from ..motion.performance import Performance
from ..options.settings import Settings
from ..runtime.task import finish
from ..runtime.worker import WORKER
from ._shared import add_settings, check_size, say, settings_for

_MOST_PIXELS = 2048
_SIDES = ("left", "right")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sound", type=Path, metavar="AUDIO")
    parser.add_argument("takes", nargs=2, metavar="TAKE", help='"" is the options as they are')
    parser.add_argument("--out", type=Path, metavar="OUT.mp4", help="(default: STEM.compare.mp4)")
    parser.add_argument(
        "--answer", type=Path, metavar="FILE", help="which is which (default: OUT.answer.txt)"
    )
    parser.add_argument(
        "--scene", type=Path, metavar="IN.blend", help="or a .fbx, .glb or .vrm (default: the demo)"
    )
    parser.add_argument("--object", metavar="NAME", help="who speaks (default: the only character)")
    parser.add_argument(
        "--size", type=int, default=480, metavar="N", help="pixels high (default: %(default)s)"
    )
    add_settings(parser)


def run(options: argparse.Namespace) -> None:
    sound, out = options.sound, options.out or Path(f"{options.sound.stem}.compare.mp4")
    answer = options.answer or out.with_suffix(".answer.txt")
    _check(options, out, answer)
    takes = [_take(text, options) for text in options.takes]
    if takes[0] == takes[1]:
        raise LipwrightError('The two takes are the same. Make one differ, as with "seed=2".')
    from .. import register
    from ..demo import comparing

    register()
    with (
        replacing(answer) as partial_answer,
        replacing(out.absolute()) as partial,
        tempfile.TemporaryDirectory(prefix="lipwright-") as folder,
    ):
        for each in (partial_answer, partial):
            each.touch()  # A folder that cannot be written is reported before the work.
        performances = [_perform(sound, *take) for take in takes]
        character = (
            comparing.own_set(options.scene, options.object, options.size)
            if options.scene
            else comparing.demo_set(options.size)
        )
        comparing.fit_to_sound(sound)
        movies = [Path(folder, f"{number}.mp4") for number in (1, 2)]
        for performance, (_, settings), movie in zip(performances, takes, movies, strict=True):
            say(f"filming take {movie.stem} of 2")
            for notice in comparing.film_take(character, performance, settings, movie):
                say(notice)
        order = random.SystemRandom().sample(range(2), 2)
        comparing.side_by_side([movies[number] for number in order], sound, partial)
        names = (options.takes[number] or "the options as they are" for number in order)
        lines = (f"{side}: {name}\n" for side, name in zip(_SIDES, names, strict=True))
        partial_answer.write_text("".join(lines), "utf-8")
    print(out)
    say(f"Watch it before you open {answer}.")


def _check(options: argparse.Namespace, out: Path, answer: Path) -> None:
    if out.suffix.lower() != ".mp4":
        raise LipwrightError(f"{out} is not an .mp4 file. Give --out such an ending.")
    check_size(options.size, _MOST_PIXELS)
    if options.object and not options.scene:
        raise LipwrightError("--object names a character in a scene. Give --scene as well.")
    files = [Path(each) for each in options.takes if importer(Path(each))]
    read = {each.resolve() for each in (options.sound, options.scene, *files) if each}
    if len({out.resolve(), answer.resolve()} - read) < 2:
        raise LipwrightError("--out or --answer would replace another file in use. Rename it.")


class _TakeParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def _take(text: str, shared: argparse.Namespace) -> tuple[Path | None, Settings]:
    """Read a take's description: its curve file, if it names one, and its settings."""
    if importer(path := Path(text)) and ("=" not in text or path.is_file()):
        if not path.is_file():
            raise LipwrightError(f"There is no curve file at {path}. Check the path.")
        return path, settings_for(shared, shared.sound)
    parser = _TakeParser(add_help=False, allow_abbrev=False)
    add_settings(parser)
    try:
        words = shlex.split(text.replace("\\", "\\\\"))  # A backslash is Windows's separator.
        flags = words if text.startswith("--") else [f"--{word}" for word in words]
        own = parser.parse_args(flags, copy.copy(shared))
    except ValueError as error:
        raise LipwrightError(
            f'The take "{text}" cannot be read ({error}). Give a .json or .csv curve file, or '
            'options such as "engine=precise seed=2".'
        ) from error
    return None, settings_for(own, shared.sound)


def _perform(sound: Path, curves: Path | None, settings: Settings) -> Performance:
    read = curves and importer(curves)
    return read(curves) if curves and read else finish(WORKER.perform(sound, settings))
