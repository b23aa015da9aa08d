"""Save a style from a reference or a blend. With no arguments, list the styles."""

import argparse
from pathlib import Path

from ..errors import LipwrightError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        help="a video, a Live Link Face CSV, an A2F JSON, or a blend such as Crisp=2+Deadpan",
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--name", help="what --style and the panel call it (default: the file's)")
    where.add_argument("--out", type=Path, metavar="FILE", help="write a .lipstyle file to share")
    parser.add_argument("--replace", action="store_true", help="overwrite one that is there")


def run(options: argparse.Namespace) -> None:
    from ..motion import style_library, styles
    from ..options.settings import Settings
    from ..runtime.task import finish
    from ..runtime.worker import WORKER

    if not options.source:
        for name, about in (styles.PRESETS | style_library.saved()).items():
            print(f"{name:12} {about}")
        return
    if options.out and options.out.suffix != style_library.SUFFIX:
        raise LipwrightError(f"{options.out} would not be read as a style. End it in .lipstyle.")
    path = options.out or style_library.path_for(options.name or Path(options.source).stem)
    if path.exists() and not options.replace:
        raise LipwrightError(f"{path} is there already. Choose another name, or give --replace.")
    stored = finish(WORKER.run("style", Settings(style=options.source)))
    style_library.save(styles.Style.from_bytes(stored), path)
    print(path)
