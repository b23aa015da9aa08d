"""Add a Mouth: guessing the marks, building on them, and removing what was built."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ..errors import LipwrightError
from ..mouths.guess import find_eyes, guess_marks, is_on_a_line, made_symmetric
from ..mouths.marks import Marks, boldness, face_frame
from ..mouths.views import PIXELS, View, views
from ..options.mouths import MARKS, MouthOptions
from ..options.settings import Settings
from ..rigs.mouth import Points
from ..runtime.task import Progress, Task
from ..runtime.worker import WORKER
from ..scene import characters
from ..scene.mouths import building
from ..scene.mouths import marks as kept_marks
from ..scene.mouths.body import Body, at_rest, meshes_of

_LOOKING = "Looking for the face"


class AddedMouth(NamedTuple):
    kind: str
    """lips, jaw or drawn. It is empty for a character that could speak already."""
    marks: Marks
    notices: list[str]


def adding(
    obj: Any, mouth: ArrayLike | None, eyes: ArrayLike | None, options: MouthOptions
) -> Task[AddedMouth]:
    """The marks are in the world, on the character either as it is posed or at rest."""
    meshes = editable_meshes(obj)
    if mouth is None:
        marks = yield from guessing(obj)
    else:
        marks = Marks(kept_marks.unposed(meshes, _points(mouth, 3)))
    if marks is None:
        raise LipwrightError(
            f'Lipwright is not sure where the mouth of "{obj.name}" is. '
            "Give three marks: its left corner, its right corner and its chin."
        )
    if eyes is not None:
        marks = replace(marks, eyes=kept_marks.unposed(meshes, _points(eyes, 2)))
    elif marks.eyes is None and options.blinks:
        marks = replace(marks, eyes=(yield from _eyes(meshes, marks)))
    return build(obj, marks, options)


def guessing(obj: Any) -> Task[Marks | None]:
    """Marks on the character at rest, or None where a guess might be far off."""
    meshes, character = editable_meshes(obj), _speaker(obj)
    rig = character.rig if character and not building.has_additions(meshes) else None
    with at_rest(meshes):
        if known := kept_marks.stored(meshes):
            return known[0]
        body = Body(meshes)
        if rig and (marks := kept_marks.measured(body, rig)):
            return marks
        uprights = body.uprights
        sides = list(views(body.surface, body.paint, body.on_head, uprights))
    for done, side in enumerate(sides):
        yield Progress(_LOOKING, done / len(sides), waiting=False)
        if marks := (yield from _tracked(side)):
            return made_symmetric(marks, body.surface, uprights)
        for view in side:
            if marks := guess_marks(view, body.on_head, is_front=not done):
                return marks
    return None


def build(obj: Any, marks: Marks, options: MouthOptions) -> AddedMouth:
    """Build a mouth in place of anything that was added before.

    `marks` are on the character at rest.
    """
    meshes = editable_meshes(obj)
    with at_rest(meshes):
        if building.has_additions(meshes):  # Bad marks must not cost it the mouth that it has.
            body = Body(meshes)
            face_frame(body.surface, marks, body.uprights)
        with building.keeping_animation(meshes):
            _remove(meshes)
            try:
                return _build(meshes, marks, options, _speaker(meshes[0]))
            except BaseException:
                _remove(meshes)
                raise
            finally:
                characters.forget()


def remove(obj: Any) -> list[str]:
    meshes = editable_meshes(obj)
    if not building.has_additions(meshes):
        raise LipwrightError(f'"{obj.name}" has no added mouth. Choose a character that has one.')
    if _remove(meshes):
        return []
    return [
        f'The mesh of "{obj.name}" was edited after it got its mouth. Those edits are kept, '
        "and the lips were welded where they had been cut."
    ]


def editable_meshes(obj: Any) -> list[Any]:
    meshes = meshes_of(obj)
    for each in meshes:
        if each.mode == "EDIT":
            raise LipwrightError(f'"{each.name}" is being edited. Switch to Object Mode.')
        if each.library or each.data.library or each.data.override_library:
            raise LipwrightError(
                f'"{each.name}" is linked from another file. Add the mouth in that file.'
            )
        if each.data.shape_keys and not each.data.shape_keys.use_relative:
            raise LipwrightError(f'The shape keys of "{each.name}" are absolute. Turn Relative on.')
    return meshes


def _points(given: ArrayLike, count: int) -> Points:
    with suppress(TypeError, ValueError):
        points = np.array(given, float).reshape(count, 3)
        if np.isfinite(points).all() and (points[0] != points[1]).any():
            return points
    raise LipwrightError(f"The marks are {given!s}. Give {count} different points, as x, y and z.")


def _build(meshes: list[Any], marks: Marks, options: MouthOptions, speaker: Any) -> AddedMouth:
    builder, notices = building.Builder(meshes, marks), []
    sources = {link.source for link in speaker.mapping.links} if speaker else set()
    lacks = speaker.lacks if speaker else ("blink", "smile")
    wanted = ["eye"] * ("blink" in lacks) + ["brow"] * ("browInnerUp" not in sources)
    if marks.eyes is None:
        body = builder.body
        eyes = find_eyes(body.surface, body.paint, builder.frame, body.uprights)
        marks = replace(marks, eyes=eyes)
    if options.blinks and wanted and not builder.add_eyes(marks.eyes, wanted):
        notices.append("No eyes were found, so there are no blinks. Put a mark on each eye.")
    kind = ""
    if not speaker or options.kind != "auto":
        kind = builder.add_mouth(options, boldness(marks, builder.frame))
    elif "smile" in lacks:
        builder.add_smile()
    building.finish(meshes)
    if building.has_additions(meshes):
        kept_marks.store(builder.host, marks, options)
    elif not notices:
        notices.append(f'"{speaker.root.name}" already speaks, blinks and smiles.')
    return AddedMouth(kind, marks, notices)


def _remove(meshes: list[Any]) -> bool:
    is_exact = building.remove(meshes)
    for each in meshes:
        each.pop(MARKS, None)
    bpy.context.evaluated_depsgraph_get()
    characters.forget()
    return is_exact


def _speaker(obj: Any) -> characters.Character | None:
    with suppress(characters.NoMouthError):
        return characters.find_character(obj)
    return None


def _eyes(meshes: list[Any], marks: Marks) -> Task[Points | None]:
    """Find the eyes above a mouth that is known. Only the tracker can find those of a bare scan."""
    with at_rest(meshes):
        body = Body(meshes)
    frame = face_frame(body.surface, marks, body.uprights)
    if (eyes := find_eyes(body.surface, body.paint, frame, body.uprights)) is not None:
        return eyes
    view = View(body.surface, body.paint, replace(frame, mm=150 * frame.mm))
    found = yield from _tracked([view])
    is_same = found and np.abs(frame.local(found.mouth[:2])[:, 1]).max() < 12
    return found.eyes if found and is_same else None


def _tracked(side: list[View]) -> Task[Marks | None]:
    """The tracker knows human faces well, and also sees some where there are none."""
    for view, landmarks in zip(side, (yield from _landmarks(side)), strict=True):
        if landmarks is not None:
            closer = view.closer(view.marks(landmarks))
            (landmarks,) = yield from _landmarks([closer])
            if landmarks is not None and is_on_a_line(closer, marks := closer.marks(landmarks)):
                return marks
    return None


def _landmarks(shown: list[View]) -> Task[list[Any]]:
    pictures = [view.render() for view in shown]
    try:
        found = yield from WORKER.run("landmarks", Settings(), pictures=pictures, width=PIXELS)
    except LipwrightError:  # Without the worker, shape and colour alone still find most faces.
        found = [None] * len(pictures)
    return [each and np.array(each) for each in found]
