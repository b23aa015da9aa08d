"""Make a character in a scene speak a sound, and save the scene under a new name."""

import argparse
from pathlib import Path

from ..errors import LipwrightError
from ..keying import KEYING_OPTIONS, Keying
from ._shared import add_options, add_settings, say, settings_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sound", type=Path, metavar="AUDIO")
    parser.add_argument(
        "--scene", type=Path, required=True, metavar="IN.blend", help="or a .fbx, .glb or .vrm"
    )
    parser.add_argument("--object", metavar="NAME", help="who speaks (default: the only character)")
    parser.add_argument(
        "--start-frame", type=int, metavar="N", help="(default: the scene's first frame)"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.blend")
    add_settings(parser)
    add_options(parser.add_argument_group("keys"), KEYING_OPTIONS, Keying)


def run(options: argparse.Namespace) -> None:
    if options.out.suffix != ".blend":
        raise LipwrightError(f"{options.out} is not a .blend file. Give --out that ending.")
    if options.out.resolve() == options.scene.resolve():
        raise LipwrightError(f"{options.out} is the scene itself. Give --out another name.")
    settings = settings_for(options, options.sound)
    keying = Keying(**{name: getattr(options, name) for name in KEYING_OPTIONS})

    from .. import api, register
    from ..scene.characters.files import open_scene

    register()
    scene = open_scene(options.scene)
    character = api.only_character(scene, options.object)
    start = scene.frame_start if options.start_frame is None else options.start_frame
    for notice in api.speak_file(scene, character, options.sound, start, settings, keying):
        say(notice)
    api.save_scene(options.out)
    print(options.out)
