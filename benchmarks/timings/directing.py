"""What an animator waits for most: a click on a 10 s line, and changes to a 30 s one."""

import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

import bpy
import numpy as np

import lipwright
from lipwright import api
from lipwright.motion.phones import VOWELS
from lipwright.options.settings import OPTIONS, Settings
from lipwright.runtime.worker import WORKER
from lipwright.scene.fcurves.actions import places

from .bench import Bench
from .buttons import Action, Stage, times
from .clocks import duration, print_table

_SHARES = (0.3, 0.4, 0.6, 0.7, 0.8, 0.45, 0.55)
"""Of a slider's range."""
_SLIDERS = [n for n, o in OPTIONS.items() if o.section in ("main", "sliders") or n == "joy"]
_TAKES = ("New Take", "A new style")


def run(bench: Bench) -> None:
    lipwright.register()
    stage = Stage()
    first, *others = bench.new_sounds(10, 1 + len(_SHARES))
    cold = {"First click to keys, 10 s line": stage.generating(stage.click, [first])}
    cold["The same once the worker has stopped"] = stage.generating(
        lambda sound: (WORKER.stop(), stage.click(sound)), others
    )
    for what, click in cold.items():
        bench.goal(what, "<= 600 ms", duration(click), click <= 0.6)
    click = stage.generating(stage.click, bench.new_sounds(10, len(_SHARES)))
    bench.goal("Warm click to keys, 10 s line", "<= 120 ms", duration(click), click <= 0.12)
    stage.clear()
    stage.click(bench.sound(30))
    seconds = {name: times(action, len(_SHARES)) for name, action in _changes(stage)}
    print_table(
        ["A 30 s line", "Median", "Slowest"],
        ([n, duration(statistics.median(s)), duration(max(s))] for n, s in seconds.items()),
    )
    sliders = [OPTIONS[name].label for name in _SLIDERS]
    for what, names, most in (("slider", sliders, 0.1), ("new style or take", _TAKES, 1.5)):
        worst = max(statistics.median(seconds[name]) for name in names)
        what = f"The slowest {what}, 30 s line"
        bench.goal(what, f"<= {duration(most)}", duration(worst), worst <= most)


def _changes(stage: Stage) -> Iterator[tuple[str, Action]]:
    """Each is timed before the next is prepared."""
    yield from ((name, stage.buttons()[name]) for name in _TAKES)
    for name in _SLIDERS:
        yield OPTIONS[name].label, partial(_drag, stage, name)
        setattr(stage.options, name, getattr(Settings, name))
    yield "A correction", _correcting(stage)
    for block in stage.head.data.shape_keys.key_blocks:
        if block.name.startswith("mouthSmile"):
            block.value = 1
            block.keyframe_insert("value", frame=1)
    bpy.context.view_layer.update()
    yield "A correction under a keyed smile", _correcting(stage)
    for frame in (1, stage.scene.frame_end):
        stage.options.keyframe_insert("style_strength", frame=frame)
    (curve,) = next(places(stage.scene)).curves().values()
    key = curve.keyframe_points[0]
    yield "Moving a key of Strength", lambda run: setattr(key, "co_ui", (1, _SHARES[run]))


def _drag(stage: Stage, name: str, run: int) -> None:
    setattr(stage.options, name, np.interp(_SHARES[run], (0, 1), OPTIONS[name].limits))


def _correcting(stage: Stage) -> Action:
    """Changing, strengthening and moving a vowel in turn, until the phones are ready to draw."""
    who = stage.scene, stage.character
    vowels = [each for each in api.phones(*who) if each.name in VOWELS and not each.is_corrected]

    def correct(run: int) -> None:
        vowel = vowels[run * len(vowels) // len(_SHARES)]
        change: Any = ({"phone": "M"}, {"strength": 1.5}, {"start": vowel.start - 1})[run % 3]
        bpy.ops.lipwright.correct(frame=vowel.middle, **change)
        api.phones(*who)

    return correct
