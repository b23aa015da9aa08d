"""An animator's steps in random order, with saving, reopening and undo, beside a plain model.

After each: nothing of theirs is lost, the keys are those that deriving afresh gives, and a silent
mouth is at rest. At the end they equal a fresh Generate, and Remove restores what was there.
"""

import copy
import random
from dataclasses import dataclass, field, replace
from itertools import pairwise

import bpy
import numpy as np
import pytest
from stage import (
    corrected,
    curves,
    jaw_curve,
    key_shape,
    played_jaw,
    reopen,
    small_head,
    snapshot,
    trim,
)

from lipwright import api
from lipwright.scene import versions
from lipwright.scene.bake import keyer
from lipwright.scene.characters import find_character
from lipwright.scene.fcurves.edits import WritePolicy
from lipwright.scene.properties import read_options
from lipwright.scene.takes import lines, takes

LENGTH, APART, LINES, STEPS = 136, 250, 4, 30
SPOTS = (13, 30, 52, 68, 100, 118)
"""Frames of the sound, well apart, on which it is speaking."""
CUTS = (42, 84)
FRAMES = np.arange(-30, LINES * APART + 50)


@dataclass
class Work:
    """What was done to one recording, by frames of its sound."""

    polish: dict = field(default_factory=dict)
    corrections: dict = field(default_factory=dict)
    redone: set = field(default_factory=set)
    listens_from: float = np.inf


class Shot:
    def __init__(self, scene, line, folder, seed):
        self.random, self.line, self.folder = random.Random(seed), line, folder
        self.script = line.with_suffix(".txt").read_text()
        for name in ("Ada", "Bo", "Twin"):
            key_shape(small_head(scene, name), "browInnerUp", {1: 0.2, 600: 0.5})
        self.bare, self.work, self.history = snapshot()["keys"], {}, []
        for number in range(LINES):
            api.speak_file(scene, self.ada, line, 1 + number * APART, transcript=self.script)
            self.strips()[-1]["recording"], self.work[number] = number, Work()
        self.remember()

    scene = property(lambda _: bpy.context.scene)
    ada = property(lambda self: self.scene.objects["Ada"])
    take = property(lambda self: takes.take_of(self.scene, self.ada))

    def strips(self):
        return sorted(versions.strips(self.scene.sequence_editor), key=versions.handles)

    def frame_of(self, number, spot, margin=0):
        """Where Ada speaks this frame of a recording now, if she does."""
        for strip in self.strips():
            frame, (first, end) = versions.origin(strip) + spot, versions.handles(strip)
            plays = not strip.mute and "missing" not in strip.sound.filepath
            if strip["recording"] == number and plays and first + margin <= frame < end - margin:
                return round(frame) if spot < self.work[number].listens_from - margin else None
        return None

    def spot(self):
        spots = [(n, spot) for n in self.work for spot in SPOTS if self.frame_of(n, spot, 6)]
        number, spot = self.random.choice(spots or [(0, None)])
        return self.work[number], spot, spot and self.frame_of(number, spot)

    def remember(self):
        bpy.ops.ed.undo_push(message="A step")
        self.history.append(copy.deepcopy(self.work))

    # The steps.

    def polish(self):
        work, spot, frame = self.spot()
        if spot:
            key = min(jaw_curve(self.ada).keyframe_points, key=lambda e: abs(e.co.x - frame))
            if abs(key.co.x - frame) < 4:
                key.co_ui.y = work.polish[round(spot + key.co.x - frame)] = self.random.uniform(
                    0.8, 1
                )

    def correct(self):
        work, spot, frame = self.spot()
        if spot:
            work.corrections[spot] = self.random.choice(["OY", "ZH", "UH"])  # None is in the line.
            api.correct(self.scene, self.ada, frame + 0.1, work.corrections[spot])

    def redo(self):
        work, spot, frame = self.spot()
        if spot:
            api.redo_range(self.scene, self.ada, frame - 5, frame + 5, style_strength=1.8)
            work.redone.add(spot)

    def rename(self):
        self.random.choice(self.strips()).name = f"take {self.random.random()}"

    def move(self):
        number, by = self.random.randrange(LINES), self.random.randint(-5, 5)
        for strip in self.strips()[:: -1 if by > 0 else 1]:
            versions.shift(strip, by * (strip["recording"] == number))

    def trim(self):
        number = self.random.randrange(LINES)
        *_, last = (each for each in self.strips() if each["recording"] == number)
        first, origin = versions.handles(last)[0], round(versions.origin(last))
        ends = [origin + each for each in (60, 92, 109, LENGTH) if origin + each > first + 5]
        trim(last, end=self.random.choice(ends))

    def cut(self):
        strip = self.random.choice(self.strips())
        frame, (first, end) = (
            versions.origin(strip) + self.random.choice(CUTS),
            versions.handles(strip),
        )
        if first < frame < end:
            strip.split(round(frame), "SOFT")

    def join(self):
        """The second piece of a cut is deleted, and the first drawn out over it."""
        pairs = [e for e in pairwise(self.strips()) if e[0]["recording"] == e[1]["recording"]]
        if pairs:
            first, second = self.random.choice(pairs)
            end = versions.handles(second)[1]
            versions.strips(self.scene.sequence_editor).remove(second)
            trim(first, end=end)

    def mute(self):
        strip = self.random.choice(self.strips())
        strip.mute = not strip.mute

    def go_offline(self):
        sound = self.random.choice(self.strips()).sound
        sound.filepath = str(self.line if "missing" in sound.filepath else self.folder / "missing")

    def new_take(self):
        api.new_take(self.scene, self.ada)

    def slide(self):
        name = self.random.choice(["jaw", "lips", "style_strength"])
        setattr(self.take.options, name, self.random.uniform(0.6, 1.3))

    def change_output(self):
        self.take.options.output = "nla" if self.take.options.output == "action" else "action"

    def share(self):
        """Bo takes the end of a whole strip, or is removed, which gives all his turns back."""
        bo, strip = self.scene.objects["Bo"], self.random.choice(self.strips())
        origin, number = round(versions.origin(strip)), strip["recording"]
        is_whole = versions.handles(strip) == (origin, origin + LENGTH)
        if (take := takes.take_of(self.scene, bo)) and take.lines:
            api.remove(self.scene, bo)
            for work in self.work.values():
                work.listens_from = np.inf
        elif is_whole and self.frame_of(number, 110):
            api.give_range(self.scene, bo, origin + 109, origin + LENGTH, strip)
            self.work[number].listens_from = 109

    def remove_and_generate(self):
        """That deletes the corrections and the redone ranges, and keeps the polish."""
        strips = self.strips()
        if len(strips) > LINES or not all(self.frame_of(n, SPOTS[-1]) for n in self.work):
            return
        api.remove(self.scene, self.ada)
        assert not jaw_curves(self.ada)
        for strip in strips:
            api.generate(self.scene, self.ada, [strip], transcript=self.script)
        self.work = {number: Work(work.polish) for number, work in self.work.items()}

    def save_and_reopen(self):
        reopen(self.folder)
        self.history.clear()

    def undo(self):
        if len(self.history) > 1:
            bpy.ops.ed.undo()
            self.work = copy.deepcopy(self.history[-2])
            del self.history[-1:]
            return True
        return False

    def step(self):
        common = [self.polish, self.correct, self.trim, self.move, self.cut, self.undo]
        others = [self.redo, self.rename, self.join, self.mute, self.go_offline, self.new_take]
        others += [self.slide, self.change_output, self.share, self.remove_and_generate]
        step = self.random.choice([*common, *common, *others, self.save_and_reopen])
        print(step.__name__)
        if not step() and step != self.undo:
            if api.staleness(self.scene, self.ada):
                api.update(self.scene, self.ada)
            bpy.context.view_layer.update()
            self.remember()

    def check(self):
        assert api.staleness(self.scene, self.ada) == ""
        jaw = dict(zip(FRAMES, played_jaw(self.ada, FRAMES), strict=True))
        phones = corrected(self.scene, self.ada)
        own = lines.read_lines(self.take)
        redone = [line.clock.frames_at((e.start + e.end) / 2) for line in own for e in line.redos]
        speaking, polished = [-99], [-99]
        for number, work in self.work.items():
            speaking += [f for n in range(LENGTH) if (f := self.frame_of(number, n)) is not None]
            for spot, value in work.polish.items():
                if frame := self.frame_of(number, spot):
                    polished.append(frame)
                    assert jaw[frame] == pytest.approx(value, abs=1e-3)
            for spot, name in work.corrections.items():
                if frame := self.frame_of(number, spot, 6):
                    assert name in [e.name for e in phones if e.start - 2 < frame < e.end + 2]
            for frame in filter(None, (self.frame_of(number, spot) for spot in work.redone)):
                assert np.abs(np.subtract(redone, frame)).min() < 0.5
        assert not any(jaw[frame] for frame in FRAMES[further(speaking, 4)])
        twin = self.scene.objects["Twin"]
        bare = [replace(line, id=f"{line.id} twin", patches=()) for line in own]
        keyer.key(
            self.scene, find_character(twin), bare, read_options(self.take.options), WritePolicy()
        )
        fresh = played_jaw(twin, FRAMES)
        api.remove(self.scene, twin)
        assert np.abs(fresh - list(jaw.values()))[further(polished, 12)].max() < 0.02

    def finish(self):
        """With all the sound back, all the work is. Without the work, it is as if new."""
        scene, ada, twin = self.scene, self.ada, self.scene.objects["Twin"]
        if (take := takes.take_of(scene, bo := scene.objects["Bo"])) and take.lines:
            api.remove(scene, bo)
        for number, work in self.work.items():
            *_, last = pieces = [each for each in self.strips() if each["recording"] == number]
            for each in pieces:
                each.mute, each.sound.filepath, work.listens_from = False, str(self.line), np.inf
            trim(last, end=round(versions.origin(last)) + LENGTH)
        api.update(scene, ada)
        self.check()
        api.revert(scene, ada)
        if any(line.redos for line in lines.read_lines(self.take)):
            api.revert_range(scene, ada, -100, 10_000)
        api.generate(scene, ada, self.strips(), replace_keys=True)
        for strip in self.strips():
            options = read_options(self.take.options).by_name | {"transcript": self.script}
            api.generate(scene, twin, [strip], **options)
        assert played_jaw(ada, FRAMES) == pytest.approx(played_jaw(twin, FRAMES), abs=0.02)
        for head in (ada, twin):
            api.remove(scene, head, edits_too=True)
        assert snapshot()["keys"] == self.bare


def further(frames, apart):
    return np.abs(np.subtract.outer(FRAMES, frames)).min(axis=1) > apart


def jaw_curves(head):
    return [path for path in curves(head.data.shape_keys) if "jaw" in path]


@pytest.mark.parametrize("seed", [1, 2])
def test_no_order_of_steps_loses_work(scene, line, tmp_path, seed):
    shot = Shot(scene, line, tmp_path, seed)
    for _ in range(STEPS):
        shot.step()
        shot.check()
    shot.finish()
