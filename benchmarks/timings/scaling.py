"""How the cost of one change grows with the take: many lines, many characters, and an hour."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import bpy
import psutil

import lipwright
from lipwright import api
from lipwright.demo.head import add_head
from lipwright.motion.phones import VOWELS
from lipwright.scene.session import SESSION
from lipwright.scene.takes import following

from .bench import FPS, Bench
from .buttons import Stage
from .clocks import duration, print_table

_LINE_SECONDS, _LINES, _CHARACTERS, _RUNS = 5, 100, 20, 5
_APART_FRAMES = (_LINE_SECONDS + 1) * FPS


def run(bench: Bench) -> None:
    lipwright.register()
    rows = [*_many_lines(bench), *_many_characters(bench)]
    for seconds in sorted({60, 60 * bench.minutes}):
        rows += _long_line(bench, seconds)
    print_table(["In processor time", "The call", "Blender's next update"], rows)


def _cost(job: Callable[[], object]) -> tuple[float, float]:
    """Processor seconds, the worker's too, of the job and of the scene's update after it."""

    def workers() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children(recursive=True))

    worked, started = workers(), time.process_time()
    job()
    done = time.process_time()
    bpy.context.view_layer.update()
    updating = time.process_time() - done
    return done - started + workers() - worked, updating


def _median(costs: list[tuple[float, float]]) -> tuple[float, float]:
    calls, updates = zip(*costs, strict=True)
    return statistics.median(calls), statistics.median(updates)


def _growth(bench: Bench, what: str, first: Any, last: Any) -> list[list[str]]:
    ratio = last[0] / first[0]
    bench.goal(f"{what} against the first", "<= 1.5x", f"{ratio:.2f}x", ratio <= 1.5)
    return [[name, *map(duration, cost)] for name, cost in (("The first", first), (what, last))]


def _many_lines(bench: Bench) -> list[list[str]]:
    stage, firsts, costs = Stage(), [], []
    for sound in bench.new_sounds(_LINE_SECONDS, _RUNS):
        firsts.append(_cost(lambda sound=sound: stage.call(sound)))
        stage.clear()
    for number, sound in enumerate(bench.new_sounds(_LINE_SECONDS, _LINES + _RUNS // 2)):
        where = stage.scene, stage.character, sound, 1 + number * _APART_FRAMES
        if number < _LINES - _RUNS:  # As in a script, which leaves the scene to update at its end.
            api.speak_file(*where)
        else:
            costs.append(_cost(lambda where=where: api.speak_file(*where)))
    return _growth(bench, f"Line {_LINES}", _median(firsts), _median(costs[-_RUNS:]))


def _many_characters(bench: Bench) -> list[list[str]]:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, costs = bpy.context.scene, []
    scene.render.fps, first = FPS, add_head(scene)
    heads = [first.copy() for _ in range(_CHARACTERS + 1)]
    sounds = bench.new_sounds(_LINE_SECONDS, len(heads))
    for number, (head, sound) in enumerate(zip(heads, sounds, strict=True)):
        head.data, head.location.x = head.data.copy(), 1 + number
        scene.collection.objects.link(head)
        bpy.context.view_layer.update()
        where = scene, head, sound, 1 + number * _APART_FRAMES
        costs.append(_cost(lambda where=where: api.speak_file(*where)))
    return _growth(bench, f"Character {_CHARACTERS}", _median(costs[:3]), _median(costs[-3:]))


def _long_line(bench: Bench, seconds: int) -> list[list[str]]:
    stage, long = Stage(), f"{seconds // 60} min"
    stage.call(bench.sound(seconds))
    who, take = (stage.scene, stage.character), stage.scene.lipwright.takes[0]
    vowels = [each for each in api.phones(*who) if each.name in VOWELS]
    bpy.context.view_layer.update()

    def correct(run: int) -> None:
        vowel = vowels[(1 + run) * len(vowels) // (_RUNS + 2)]
        change: Any = ({"phone": "M"}, {"strength": 1.5}, {"start": vowel.start - 1})[run % 3]
        api.correct(*who, vowel.middle, **change)
        api.phones(*who)

    def drag(run: int) -> None:
        """As in a window, whose timer keys the other frames once the drag has ended."""
        with SESSION.during("is_quiet"):
            stage.options.style_strength = 1.1 + run / 10  # It moves nearly every curve.
        following.follow_in_view(take)

    costs = {"A correction": _median([_cost(lambda n=n: correct(n)) for n in range(_RUNS)])}
    stage.scene.frame_current = seconds * FPS // 2
    with SESSION.during("is_keying"):
        costs["A slider, in view"] = _median([_cost(lambda n=n: drag(n)) for n in range(_RUNS)])
    costs["A slider, all frames"] = _cost(lambda: api.rekey(*who, style_strength=1))
    for name, most in {
        "A slider, in view": 0.03 if seconds == 60 else 0.1,
        "A correction": 0.1,
    }.items():
        goal, (call, _) = f"<= {duration(most)}", costs[name]
        bench.goal(f"{name}, {long}", goal, duration(call), call <= most)
    return [[f"{name}, {long}", *map(duration, cost)] for name, cost in costs.items()]
