"""Enabling the add-on, and each feature in Blender through its button and through the API."""

import itertools
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

import lipwright
from lipwright import api
from lipwright.demo.stage import add_rigged_head
from lipwright.runtime.worker import WORKER
from lipwright.scene.characters import root_of
from lipwright.scene.properties import read_options

from .bench import FPS, Bench
from .clocks import cost, duration, length, print_table, timed

Action = Callable[[int], object]
"""It is given the number of the run, so that each run can change something."""

_ENABLE = """
import time, bpy
started = time.perf_counter()
import lipwright
lipwright.register()
print(time.perf_counter() - started)
"""
_STYLES, _EMOTIONS = ("Stern", "Chatty"), ("joy", "anger")
_ON_THE_LONGEST = ("A slider", "A correction", "New Take", "Check Sync")
_RUNS = 3


class Stage:
    """The demo head on its neck, in an empty scene."""

    def __init__(self) -> None:
        bpy.ops.wm.read_homefile(use_empty=True)
        self.scene: Any = bpy.context.scene
        self.scene.render.fps = FPS
        self.head = add_rigged_head(self.scene)
        self.scene.lipwright.character = self.character = root_of(self.head)

    @property
    def options(self) -> Any:
        return self.scene.lipwright.takes[0].options

    def clear(self) -> None:
        if any(take.lines for take in self.scene.lipwright.takes):
            api.remove(self.scene, self.character, edits_too=True)
        self.scene.sequence_editor_clear()
        self.scene.frame_end = 1

    def click(self, sound: Path) -> None:
        bpy.ops.lipwright.generate(filepath=str(sound), start_frame=1)

    def call(self, sound: Path) -> None:
        api.speak_file(self.scene, self.character, sound, 1)

    def generating(self, generate: Callable[[Path], None], sounds: list[Path]) -> float:
        seconds = []
        for sound in sounds:
            self.clear()
            seconds.append(times(lambda _, sound=sound: generate(sound), 1)[0])
        return statistics.median(seconds)

    def buttons(self) -> dict[str, Action]:
        buttons: Any = bpy.ops.lipwright
        return {
            "New Take": lambda _: buttons.new_take(),
            "A new style": lambda run: buttons.set_style(style=_STYLES[run % 2]),
            "Redo Range, of 1 s": lambda _: buttons.redo_range(first=30, last=60),
            "A slider": lambda run: setattr(self.options, "jaw", 0.9 - run / 10),
            "A correction": lambda run: buttons.correct(frame=40 + 9 * run, phone="M"),
            "Check Sync": lambda _: buttons.check_sync(),
            "Shift Mouth": lambda _: buttons.shift_mouth(frames=1),
            "An emotion": lambda run: setattr(self.options, "emotion", _EMOTIONS[run % 2]),
            "Pose to Pose": lambda run: setattr(self.options, "pose_to_pose", not run % 2),
        }

    def calls(self) -> dict[str, Action]:
        who = self.scene, self.character

        def restyle(run: int) -> None:
            self.options.style = _STYLES[run % 2]
            api.update(*who)

        def rekey(**changes: Any) -> None:
            api.rekey(*who, replace(read_options(self.options)[0], **changes))

        return {
            "New Take": lambda _: api.new_take(*who),
            "A new style": restyle,
            "Redo Range, of 1 s": lambda _: api.redo_range(*who, 30, 60),
            "A slider": lambda run: rekey(jaw=0.9 - run / 10),
            "A correction": lambda run: api.correct(*who, 40 + 9 * run, "M"),
            "Check Sync": lambda _: api.check_sync(*who),
            "Shift Mouth": lambda _: api.shift_mouth(*who, 1),
            "An emotion": lambda run: rekey(emotion=_EMOTIONS[run % 2]),
            "Pose to Pose": lambda run: rekey(pose_to_pose=not run % 2),
        }


def times(action: Action, runs: int) -> list[float]:
    """Each to the end of Blender's update of the scene."""
    return [
        timed(lambda run=run: (action(run), bpy.context.view_layer.update())) for run in range(runs)
    ]


def run(bench: Bench) -> None:
    enable = [sys.executable, "-c", _ENABLE]
    enabling = statistics.median(float(subprocess.check_output(enable)) for _ in range(5))
    bench.goal("Enabling the add-on", "<= 50 ms", duration(enabling), enabling <= 0.05)
    lipwright.register()
    lengths = (3, 60, 60 * bench.minutes)
    columns = {
        f"{length(seconds)}, {interface}": _column(bench, seconds, interface)
        for seconds, interface in itertools.product(lengths, ("button", "API"))
        if seconds <= 60 or interface == "button"
    }
    rows = next(iter(columns.values()))
    print_table(["", *columns], ([n, *(c.get(n, "") for c in columns.values())] for n in rows))


def _column(bench: Bench, seconds: int, interface: str) -> dict[str, str]:
    stage, sound, is_long = Stage(), bench.sound(seconds), seconds > 60
    generate = stage.click if interface == "button" else stage.call
    WORKER.stop()
    cells = {"Generate, cold": str(cost(lambda: generate(sound)))}
    if not is_long:
        warm = stage.generating(generate, bench.new_sounds(seconds, _RUNS))
        cells["Generate, warm"] = duration(warm)
    for name, action in (stage.buttons() if interface == "button" else stage.calls()).items():
        if not is_long or name in _ON_THE_LONGEST:
            cells[name] = duration(statistics.median(times(action, 1 if is_long else _RUNS)))
    return cells
