"""The other commands, from cold: `setup`, `add-mouth`, `compare`, `style` and `track`."""

from collections.abc import Iterator

import av

from .bench import Bench
from .clocks import print_table
from .shell import lipwright, python

_MAKE_MONKEY = """
import sys, bpy
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.mesh.primitive_monkey_add()
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
"""


def run(bench: Bench) -> None:
    print_table(["Command", "Input", "Cost"], _rows(bench))


def _rows(bench: Bench) -> Iterator[list[object]]:
    def out(name: str) -> tuple[object, ...]:
        return "--out", bench.folder / name

    yield ["`setup`", "", lipwright("setup")]
    python("-c", _MAKE_MONKEY, monkey := bench.folder / "monkey.blend")
    yield ["`add-mouth`", "Suzanne", lipwright("add-mouth", "--scene", monkey, *out("mouth.blend"))]
    yield ["`compare`", "3 s", lipwright("compare", bench.sound(3), "", "seed=2", *out("ab.mp4"))]
    yield ["`style`", "A blend", lipwright("style", "Crisp=2+Deadpan", *out("blend.lipstyle"))]
    if bench.video:
        with av.open(bench.video) as movie:
            picture = movie.streams.video[0]
            seconds = movie.duration / av.time_base
            about = f"{seconds:.0f} s: {picture.frames} frames of {picture.width}x{picture.height}"
        yield ["`style`", about, lipwright("style", bench.video, *out("video.lipstyle"))]
        yield ["`track`", about, lipwright("track", bench.video, *out("tracks"))]
