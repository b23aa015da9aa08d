"""Give a character that has no face rig a mouth, and save the scene under a new name."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..common.files import replacing
from ..errors import LipwrightError
from ..options.mouths import COLOURS, KINDS, LOOKS, MouthOptions
from ._shared import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--scene", type=Path, required=True, metavar="IN", help="a .blend, .glb, .fbx, .vrm or .obj"
    )
    add("--out", type=Path, required=True, metavar="OUT.blend")
    add("--object", metavar="NAME", help="any part of the character (default: the largest)")
    add("--kind", choices=KINDS, default=MouthOptions.kind)
    add(
        "--marks",
        type=float,
        nargs=9,
        metavar=("LX", "LY", "LZ", "RX", "RY", "RZ", "CX", "CY", "CZ"),
        help="the character's left corner, right corner and chin, in the world (default: guessed)",
    )
    add(
        "--eyes",
        type=float,
        nargs=6,
        metavar=("LX", "LY", "LZ", "RX", "RY", "RZ"),
        help="the middles of its left and right eyes (default: guessed)",
    )
    add(
        "--blinks", action=argparse.BooleanOptionalAction, default=True, help="add blinks and brows"
    )
    add("--look", choices=LOOKS, default=MouthOptions.look, help="of a drawn mouth")
    for part in COLOURS:
        add(f"--{part}-colour", default="", metavar="HEX", help="of a drawn mouth")


def run(options: argparse.Namespace) -> None:
    if options.out.suffix.lower() != ".blend":
        raise LipwrightError(f"{options.out} is not a .blend file. Give --out that ending.")
    if options.out.resolve() == options.scene.resolve():
        raise LipwrightError(f"--out is the scene itself, {options.out}. Give it a new name.")
    chosen = MouthOptions(
        **{each.name: getattr(options, each.name) for each in fields(MouthOptions)}
    )
    import bpy

    from .. import register
    from ..runtime.task import finish
    from ..scene.characters.files import open_scene
    from ..workflows.add_mouth import adding

    register()
    obj = _character(open_scene(options.scene), options.object, options.marks)
    added = finish(adding(obj, options.marks, options.eyes, chosen))
    with replacing(options.out) as path:
        bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()), copy=True, compress=True)
    for notice in added.notices:
        say(notice)
    marks = " ".join(f"{each:.5g}" for each in added.marks.mouth.ravel())
    print(f"{options.out}: {added.kind or 'expressions'}, with the marks {marks}")


def _character(scene: Any, name: str | None, marks: list[float] | None) -> Any:
    from ..scene.mouths.body import likeliest_mesh

    if name is None:
        return likeliest_mesh(scene, marks and marks[:3])
    if name not in scene.objects:
        raise LipwrightError(f'There is no object "{name}" in the scene. Check --object.')
    return scene.objects[name]
