"""Posing a character from moment to moment, with no keys."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..motion.cues import nearest_cue
from ..motion.face import Face
from ..rigs.drawings import drawn_values
from .characters import Character
from .characters.controls import find, restoring


@contextmanager
def puppet(character: Character) -> Iterator[Callable[[Face], None]]:
    """Gives a function that shows a Face of one frame. Afterwards the pose is as it was."""
    mapping = character.own
    rig = None if mapping.cue_set else character.rig

    def show(face: Face) -> None:
        if rig:
            values = rig.values(face)[0].tolist()
        else:
            drawn = drawn_values(mapping, [nearest_cue(face.visemes[0], mapping.cue_set)])
            values = [float(shown[0]) for _, shown in drawn.values()]
        for target, value in zip(targets, values, strict=True):
            target.set(value)

    controls = rig.controls if rig else drawn_values(mapping, [])
    targets = [find(control, character.members) for control in controls]
    with restoring(targets):
        yield show
