"""Check Sync: a character's animation against its sound, and shifting it by what was found."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ..errors import LipwrightError
from ..motion.performance import Times
from ..motion.sync import DELAYS, MISMATCH, Evidence, Verdict, judge, lip_measures, weak_stretches
from ..options.settings import Settings
from ..runtime.task import Progress, Task, finish, in_turn
from ..runtime.worker import WORKER
from ..scene import characters
from ..scene.characters.playback import reading_animation
from ..scene.strips import sound
from ..scene.strips.sound import SoundStrip
from ..scene.strips.timing import read_clock
from ..scene.takes import lines, shifting, takes
from ..scene.takes.lines import Line
from ..scene.takes.sync_report import SyncReport, frame_count, off_by, read_report, show_report
from ..scene.versions import Strip

_MARGIN_SECONDS = float(DELAYS[-1])
_USUAL_LEAD_SECONDS = 0.1


def check_sync(
    scene: bpy.types.Scene, character: bpy.types.Object, strips: Sequence[Strip] = ()
) -> SyncReport:
    """Say how far the mouth is off these strips, and mark its weak stretches on the timeline.

    With no strips, it takes those that the character speaks, or else the panel's.
    """
    edit = strips[0].id_data if strips else scene
    heard = sound.heard_in(edit, list(strips))
    if strips and not heard:
        raise LipwrightError("There is no sound strip to check against. Give one.")
    return finish(checking_sync(scene, character, edit, heard))


def checking_sync(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    edit: bpy.types.Scene,
    heard: list[SoundStrip],
) -> Task[SyncReport]:
    characters.forget()
    root, fps = characters.find_character(character).root, sound.key_fps(scene)
    take = takes.choices(scene, root)
    spoken = {line.id: line for line in lines.read_lines(take)}
    if not heard and spoken:
        heard = lines.spoken_strips(take)
    heard = heard or lines.chosen_strips(edit, lines.channel_of(take), take.strip)
    edit, names = heard[0].strip.id_data, [each.strip.name for each in heard]
    tags = {each.strip.name: lines.tag_of(each) for each in heard}
    settings = Settings(device=take.options.device)
    with tempfile.TemporaryDirectory(prefix="lipwright-") as folder:
        files = [sound.sound_file(each.strip, Path(folder)) for each in heard]
        parts = yield from in_turn(
            [
                _weighing(scene, root, edit, name, file, spoken.get(tags[name]), settings)
                for name, file in zip(names, files, strict=True)
            ]
        )
    yield Progress("Judging", 1, waiting=False)
    evidence = Evidence.joined([evidence for evidence, _ in parts])
    verdict = judge(evidence)
    late = None if verdict.late_seconds is None else round(-verdict.correction_seconds * fps)
    is_judged = late is not None or verdict.doubt == MISMATCH
    stretches = weak_stretches(evidence, verdict.late_seconds or 0) if is_judged else []
    weak = tuple(
        (math.floor(start * fps), math.ceil(end * fps), round((own or 0) * fps))
        for start, end, own in stretches
    )
    frames = np.concatenate([frames for _, frames in parts])
    summary = _summary(verdict, late, fps)
    first, last = math.floor(frames.min()), math.ceil(frames.max())
    report = SyncReport(root.name, first, last, late, verdict.score, summary, weak)
    show_report(scene, report)
    return report


def _weighing(
    scene: bpy.types.Scene,
    root: bpy.types.Object,
    edit: bpy.types.Scene,
    name: str,
    file: Path,
    line: Line | None,
    settings: Settings,
) -> Task[tuple[Evidence, Times]]:
    """One strip's Evidence, in seconds from frame 0, and the frames on which it starts and ends."""
    clock, fps = (yield from read_clock(sound.still_there(edit, name), scene)), sound.key_fps(scene)
    margin = _MARGIN_SECONDS * fps
    first, last = math.floor(clock.frames[0] - margin), math.ceil(clock.frames[-1] + margin)
    mouth = yield from reading_animation(scene, root, first, last)
    stored = yield from WORKER.run(
        "sync",
        settings,
        file,
        clock.heard,
        measures=lip_measures(mouth.neutral + mouth.style).astype("<f4").tobytes(),
        heard=(clock.seconds - clock.heard[0]).tolist(),
        shown=((clock.frames - first) / fps).tolist(),
    )
    evidence = Evidence.from_bytes(stored)
    evidence = evidence._replace(times=evidence.times + first / fps)
    if line:
        seconds = clock.seconds_at(evidence.times * fps) - line.start_seconds
        evidence = evidence.rows(~line.listens_at(seconds))
    return evidence, clock.frames[[0, -1]]


def _summary(verdict: Verdict, frames_late: int | None, fps: float) -> str:
    if frames_late is None:
        return f"Cannot tell: {verdict.doubt}."
    if not frames_late:
        return "The mouth is in sync."
    summary = f"The mouth is {off_by(frames_late)}."
    if 0 < -frames_late / fps <= _USUAL_LEAD_SECONDS:
        summary += " Many animators lead the sound by this much on purpose."
    return summary


def shift_mouth(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    frames: int,
    first: int | None = None,
    last: int | None = None,
) -> None:
    """Make the mouth move so many `frames` later, for the sound from frame `first` to `last`.

    Without those, all of its animation moves. A take moves by its Time Offset.
    """
    if not frames:
        raise LipwrightError(
            "There is nothing to shift by. Check Sync, or give a number of frames."
        )
    found, margin = characters.find_character(character), _MARGIN_SECONDS * sound.key_fps(scene)
    start, end = -math.inf if first is None else first, math.inf if last is None else last
    take = takes.take_of(scene, found.root)
    spans = [line.clock.frames[[0, -1]] for line in lines.played_lines(take)] if take else []
    inside = [start < span.mean() < end for span in spans]
    if not (take and any(inside)):
        shifting.shift_keys(found, frames, start - margin, end + margin)
    elif all(inside):
        shifting.shift_take(take, frames)
    else:
        raise LipwrightError(
            "Time Offset would move this character's other lines too. Key that slider round "
            "this line, or check all of its lines together."
        )
    if (report := read_report(scene)) and report.character == found.root.name:
        show_report(scene, _after_shift(report, frames))


def _after_shift(report: SyncReport, frames: int) -> SyncReport:
    summary = f"The mouth was moved {frame_count(frames)} {'later' if frames > 0 else 'earlier'}."
    return replace(
        report,
        frames_late=None if report.frames_late is None else report.frames_late + frames,
        summary=summary,
        weak=tuple((first, last, late and late + frames) for first, last, late in report.weak),
    )
