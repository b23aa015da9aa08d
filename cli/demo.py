"""Make demo.blend and demo.mp4, in which the demo head speaks a line."""

import argparse
import sys
from pathlib import Path

from ..common.files import replacing
from ..demo import LINE
from ._shared import add_settings, check_size, say, settings_for

_MOST_PIXELS = 4096


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path(), metavar="DIR", help="where files go (default: here)"
    )
    parser.add_argument(
        "--size", type=int, default=600, metavar="N", help="pixels each way (default: %(default)s)"
    )
    add_settings(parser)


def run(options: argparse.Namespace) -> None:
    check_size(options.size, _MOST_PIXELS)
    import bpy

    from .. import register
    from ..demo import stage, studio

    blend, movie = (options.out.absolute() / name for name in ("demo.blend", "demo.mp4"))
    register()
    with replacing(movie) as partial:
        partial.touch()  # A folder that cannot be written is reported before the work.
        say("animating the demo head")
        settings = settings_for(options, LINE)
        _, notices = stage.stage(LINE, settings, add_speaker=stage.add_rigged_head)
        for notice in notices:
            say(notice)
        scene = bpy.context.scene
        stage.frame_portrait(scene, options.size)
        studio.look_through_camera()
        # Blender keeps an earlier demo.blend, which may have been worked on, as demo.blend1.
        bpy.ops.wm.save_as_mainfile(filepath=str(blend), compress=True)
        print(blend, flush=True)
        say("rendering the movie")
        studio.use_workbench(scene)
        studio.film(scene, partial, _show_progress)
    print(movie)


def _show_progress(share: float) -> None:
    if sys.stderr.isatty():
        print(f"{share:.0%}", end="\r", file=sys.stderr, flush=True)
