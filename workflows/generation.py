"""The main job: strips to Performances to keys, in short steps that a window can poll.

All the characters are heard first. The scene is changed only in the last step, for all or for none.
"""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import LipwrightError
from ..motion.spans import EVERYWHERE, NOWHERE, spans_of
from ..runtime.task import Progress, Task, finish, in_turn
from ..scene.bake import keyer, staging
from ..scene.bake.keyer import Change
from ..scene.characters import check, forget
from ..scene.characters.members import members, root_of
from ..scene.fcurves.edits import WritePolicy
from ..scene.properties import Take, read_options
from ..scene.session import SESSION
from ..scene.strips import sound
from ..scene.strips.timing import placement, read_clock
from ..scene.takes import dialogue, following, lines, scripts, takes
from ..scene.takes.line import GONE
from ..scene.versions import find_strip
from .listening import GenerateRequest, Listener, Studio

__all__ = ["GenerateRequest", "generating", "standing_request"]


def generating(*requests: GenerateRequest) -> Task[list[str]]:
    """Returns the notices. Others who speak the same strips are brought up to date too."""
    for request in requests:
        forget(members(root_of(request.character)))
        takes.adopted(request.scene, request.character)
    requests = (*requests, *_sharers(requests))
    for request in requests:
        check.refuse_still(takes.speaker(request.scene, request.character))
    with tempfile.TemporaryDirectory(prefix="lipwright-") as folder:
        studio = Studio(Path(folder))
        listeners = [Listener(request, studio) for request in requests]
        yield from _measuring(in_turn([each.listen() for each in listeners]), requests)
    yield Progress("Writing keys", 1, waiting=False)
    with SESSION.during("is_keying"):
        keyed = _commit(listeners, studio.growing)
    for take in keyed:
        if take.surroundings != staging.surroundings(take):
            following.refresh(take, WritePolicy(partial=True))
        take.id_data.update_tag()  # Those who listen follow at the next update of the scene.
    return [
        f"{take.character.name}: {notice}" if len(keyed) > 1 else notice
        for take in keyed
        for notice in take.notices.splitlines()
    ]


def standing_request(take: Take) -> GenerateRequest:
    """A request that asks for nothing new."""
    edit, channel = lines.edit_of(take), lines.channel_of(take)
    return GenerateRequest(take.id_data, take.character, edit, {}, channel)


def _measuring(listening: Task[Any], requests: Sequence[GenerateRequest]) -> Task[None]:
    """The characters are measured while the worker listens, one in each step."""
    left = list(requests)
    with closing(listening):
        for progress in listening:
            if progress.waiting and left:
                request = left.pop()
                character = takes.speaker(request.scene, request.character)
                with SESSION.during("is_keying"):
                    character.for_settings(request.options.settings).measure()
            yield progress


def _sharers(requests: Sequence[GenerateRequest]) -> list[GenerateRequest]:
    """A cut or a new sound must reach all who speak a strip at once, or their turns would part."""
    asked, found = [takes.choices(each.scene, each.character) for each in requests], []
    for take in list(asked):
        ids = {line.tag for line in take.lines}
        for other in dialogue.sharing(takes.cast(take.id_data), lines.edit_of(take), ids):
            if other not in asked and lines.staleness(other):
                asked.append(other)
                found.append(standing_request(other))
    return found


def _commit(listeners: list[Listener], growing: set[str]) -> list[Take]:
    planned = [keyer.plan(_change(each)) for each in listeners]
    if growing:  # Nothing can refuse any more, so the strips may change.
        _grow(listeners, growing)
        planned = [keyer.plan(_change(each)) for each in listeners]
    before = [_undoing(each.change) for each in planned]
    keyed = list(map(keyer.write, planned))
    try:
        for each, listener in zip(planned, listeners, strict=True):
            if any(len(line.turns) for line in listener.lines):
                listener.notices += check.verify(each.change.scene, each.change.character)
    except LipwrightError:
        for take, change in zip(keyed, before, strict=True):
            keyer.key_together([change]) if change.lines else keyer.clear(take, keep_edits=True)
        raise
    for take, listener in zip(keyed, listeners, strict=True):
        _finish(take, listener)
    return keyed


def _change(listener: Listener) -> Change:
    request, redo = listener.request, listener.request.redo
    character = takes.speaker(request.scene, request.character)
    now = lines.read_lines(takes.choices(request.scene, character.root))
    if [each.corrections for each in now] != [each.corrections for each in listener.former]:
        raise LipwrightError(
            f'The lines of "{character.root.name}" were changed while the model was listening, so '
            "nothing was generated. Click again."
        )
    overwrite = (spans_of(redo[:2]) if redo else EVERYWHERE) if request.replace_keys else NOWHERE
    is_plain_update = not (request.scripts or redo or request.turns)
    policy = WritePolicy(
        refill=bool(request.scripts), overwrite=overwrite, refit=True, partial=not is_plain_update
    )
    made = listener.lines, request.options, policy, listener.origins, listener.shelf
    return Change(request.scene, character, *made, request.edit)


def _undoing(change: Change) -> Change:
    """The change that puts the take back as it is now."""
    take = takes.choices(change.scene, change.character.root)
    now = lines.read_lines(take), read_options(take.options), WritePolicy(refit=True)
    return Change(change.scene, change.character, *now, edit=lines.edit_of(take))


def _grow(listeners: list[Listener], names: set[str]) -> None:
    fitted: dict[str, bool] = {}
    for listener in listeners:
        scene, edit = listener.request.scene, listener.request.edit
        for index, line in enumerate(listener.lines):
            if line.name not in names or line.parked or line.is_loose:
                continue
            if line.name not in fitted:
                fitted[line.name] = sound.fit_to_sound(sound.still_there(edit, line.name).strip)
            heard = sound.still_there(edit, line.name)
            clock = finish(read_clock(heard, scene))
            listener.lines[index] = replace(line, placement=placement(heard, scene), clock=clock)
            if not fitted[line.name]:
                listener.notices.append(
                    f'The new sound of "{line.name}" runs into the next strip, so its end is '
                    "trimmed. Make room, and drag its handle."
                )


def _finish(take: Take, listener: Listener) -> None:
    request, asked = listener.request, listener.request.scripts
    takes.forget_deserted(take)
    spoken = [line for line in listener.lines if line.parked != GONE and not line.is_loose]
    for line in (line for line in spoken if line not in listener.former):
        if strip := find_strip(request.edit, line.name):
            lines.tag_strip(strip, line.id)
    names = {each.id: each.name for each in spoken}
    renamed = (names.get(each.id) for each in listener.former if each.name == take.strip)
    take.strip = next(renamed, None) or take.strip
    if asked and not request.turns:
        scripted = [name for name, script in asked.items() if script is not None] or asked
        scripts.note_use(take, [line.id for line in spoken if line.name in scripted])
    if request.channel != lines.channel_of(take):
        take.source, take.channel = "CHANNEL" if request.channel else "STRIPS", request.channel or 1
    take.notices = "\n".join(dict.fromkeys([*take.notices.splitlines(), *listener.notices]))
