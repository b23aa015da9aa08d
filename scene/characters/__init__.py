"""Reading a Blender character, and turning a Performance into the channels that move it.

Recognising one reads only names. Its mesh is measured when channels or notices are first asked
for, and that is remembered until `forget`, so that a slider costs only the mixing.
"""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.cues import cues
from ...motion.face import mix
from ...motion.life import Life
from ...motion.performance import Floats, Performance, Times
from ...motion.sliders import UNKEYED, Keyed, offset_times
from ...options.settings import EMOTIONS, Settings
from ...rigs.drawings import drawn_values
from ...rigs.families import recognise
from ...rigs.mapping import Link, Mapping
from ...rigs.rig import SHUT_MM, Rig
from ...rigs.sources import HEAD, MOUTH, own_emotions, shows_emotion
from ..fcurves.channel import Channel
from .bones import read_bones, skeleton_of
from .controls import Track, channels, find
from .drawings import named_layers
from .drivers import around_drivers, driver_of
from .flame import Flame, make_room
from .holders import holders
from .measure import calibrate
from .members import could_speak, members, root_of
from .stored import read_mapping

__all__ = ["Character", "find_character", "forget", "root_of", "speakers"]

_CORRECTIVE_TOLERANCE = 0.01
_NAMES_SHOWN = 6


class _Fit(NamedTuple):
    """It holds no Blender data, so it outlives an undo."""

    fingerprint: Hashable
    rig: Rig
    notices: tuple[str, ...]


_fits: dict[tuple[int, bool], _Fit] = {}


@dataclass(frozen=True, eq=False)
class Character:
    members: list[bpy.types.Object]
    description: str
    own: Mapping
    """The animator's mapping, or the shapes or drawings that were recognised. Bones come on top."""
    is_edited: bool = False
    flame: Flame | None = None
    emotions: tuple[Link, ...] = ()
    """Poses that the animator captured on a character that is otherwise as it was recognised."""
    is_posed: bool = False
    has_feelings: bool = False

    @property
    def root(self) -> bpy.types.Object:
        return self.members[0]

    @property
    def rig(self) -> Rig:
        return self._fit().rig

    @property
    def notices(self) -> tuple[str, ...]:
        notices = () if self.own.cue_set else self._fit().notices
        if self.has_feelings and (self.own.cue_set or not shows_emotion(self.rig.linked)):
            remedy = "" if self.own.cue_set else " Capture poses for it in the Emotion panel."
            notices += (
                f'The face of "{self.root.name}" has nothing to show emotion with.{remedy}',
            )
        return notices

    @property
    def mapping(self) -> Mapping:
        """All that speech moves, before drivers are followed."""
        if self.own.cue_set:
            return self.own
        skeleton, links = skeleton_of(self.root), list(self.own.links)
        bones, sources = read_bones(self.root, skeleton), {link.source for link in links}
        if not links:
            links += skeleton.face_links(bones)
        elif skeleton.jaw_goes_with_shapes and not self.is_edited:
            links += self._undriven(skeleton.jaw_links(bones, visemes="aa" in sources))
        links += self._undriven(k for k in skeleton.turn_links(bones) if k.source not in sources)
        captured = own_emotions({link.source for link in self.emotions})
        kept = [link for link in links if link.source.removesuffix("Mouth") not in captured]
        return Mapping((*kept, *self.emotions))

    def for_settings(self, settings: Settings) -> "Character":
        """In pose-to-pose, one that has visemes beside its other shapes speaks by those."""
        feels = settings.emotion != "neutral" or any(getattr(settings, name) for name in EMOTIONS)
        character = replace(self, has_feelings=feels)
        if not settings.pose_to_pose or self.is_posed or self.is_edited or not self.own.links:
            return character
        links = () if self.own.cue_set else recognise(holders(self.members), posed=True)[1]
        return replace(character, own=Mapping(links), is_posed=True) if links else character

    def channels(
        self,
        performance: Performance,
        times: Times,
        settings: Settings,
        keyed: Keyed = UNKEYED,
        life: Life | None = None,
    ) -> list[Channel]:
        """What to key. `times` are the sound's seconds at each frame."""
        if self.own.cue_set:
            shown = cues(performance, offset_times(times, settings, keyed), self.own.cue_set)
            return channels(self._drawn(shown))
        rig = self.for_settings(settings).rig
        if rig.linked.isdisjoint(HEAD):  # Its eyes must not make up for turns that never show.
            settings = replace(settings, head_motion="off")
        own = own_emotions(rig.linked)
        face = mix(performance, times, settings, keyed, life=life, own_emotions=own)
        played = rig.values(face, settings.pose_to_pose)
        tracks = self.tracks(rig, played)
        if self.flame:
            values = dict(zip(rig.controls, played.T, strict=True))
            tracks += [
                Track(find(control, self.members), column, 0, "Correctives", _CORRECTIVE_TOLERANCE)
                for control, column in self.flame.correctives(values).items()
            ]
            for track in (track for track in tracks if not track.target.is_rotation):
                make_room(track.target.struct, track.values)
        return channels(tracks)

    def tracks(self, rig: Rig, values: Floats) -> list[Track]:
        """`values` are (frames, controls)."""
        about = rig.controls, values.T, rig.rest.tolist(), rig.groups, rig.tolerances.tolist()
        return [
            Track(find(control, self.members), column, rest, group, tolerance)
            for control, column, rest, group, tolerance in zip(*about, strict=True)
        ]

    def _drawn(self, shown: list[str]) -> list[Track]:
        tracks = []
        for control, (rest, values) in drawn_values(self.own, shown).items():
            target = find(control, self.members)
            if driver_of(target):
                raise _driven(self.root, [target.data_path])
            tracks.append(Track(target, values, rest, "Mouth", stepped=True))
        return tracks

    def _undriven(self, links: Any) -> list[Link]:
        return [link for link in links if not driver_of(find(link.control, self.members))]

    def _fit(self) -> _Fit:
        mapped = self.root.name, self.own, self.emotions
        fingerprint = self.flame.fingerprint if self.flame else mapped
        who = self.root.session_uid, self.is_posed
        fit = _fits.get(who)
        if fit is None or fit.fingerprint != fingerprint:
            rig, notices = (self.flame.rig(), []) if self.flame else self._measure()
            fit = _fits[who] = _Fit(fingerprint, rig, tuple(notices))
        return fit

    def _measure(self) -> tuple[Rig, list[str]]:
        links, blocked = around_drivers(self.mapping.links, self.members)
        rig = Rig.of(links, follows_gap=not self.is_edited)
        if not rig.opener:
            raise _driven(self.root, blocked) if blocked else _never_opens(self.root)
        notices = [f"Drivers keep these still: {_some(blocked)}."] if blocked else []
        targets = [find(control, self.members) for control in rig.controls]
        limits = np.array([target.limits for target in targets], np.float32).reshape(-1, 2)
        rig = replace(rig, limits=limits.T)
        if not (measured := calibrate(rig, targets, self.members)):
            return rig, [
                *notices,
                f'The lips of "{self.root.name}" could not be found on its mesh, so its shapes are '
                "used as they are. Check that the mouth shuts on p, b and m.",
            ]
        if measured.least_gap_mm > 2 * SHUT_MM:
            notices.append(
                f'No shape shuts the lips of "{self.root.name}". Give it one, or capture M B P.'
            )
        return measured, notices


def find_character(obj: bpy.types.Object) -> Character:
    """The character that `obj` is any part of."""
    parts = members(root_of(obj))
    edited = read_mapping(parts[0]) or Mapping(())
    if not edited.is_only_emotions:
        count = len({link.source for link in edited.links})
        kind = "drawings" if edited.cue_set else "shapes"
        return Character(parts, f"Own mapping, {count} {kind}", edited, is_edited=True)
    return replace(_recognised(parts), emotions=edited.links)


def _recognised(parts: list[Any]) -> Character:
    if flame := Flame.find(parts):
        return Character(parts, flame.description, Mapping(()), flame=flame)
    named, skeleton = holders(parts), skeleton_of(parts[0])
    description, links = recognise(named)
    has_jaw = "jaw" in skeleton.roles
    if links and not (has_jaw and skeleton.followers and _only_opens(links)):
        return Character(parts, description, Mapping(links))
    if layers := named_layers(parts):
        return Character(parts, f"Grease Pencil, {len(layers.links)} drawings", layers)
    if has_jaw:
        return Character(parts, skeleton.family, Mapping(()))
    raise _not_recognised(parts, [name for holder in named for name in holder])


def speakers(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """The root of each character that is recognised."""
    found = []
    for root in dict.fromkeys(root_of(obj) for obj in scene.objects if could_speak(obj)):
        with suppress(LipwrightError):
            found.append(find_character(root))
    control_rigs = {obj for character in found for obj in character.members[1:]}
    roots = [character.root for character in found]
    return [root for root in roots if root not in control_rigs] or roots


def forget() -> None:
    """Measure each character again, since its mesh, bones or drivers may have been edited."""
    _fits.clear()


def _only_opens(links: tuple[Link, ...]) -> bool:
    return len({link.source for link in links} & MOUTH) == 1


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _driven(root: bpy.types.Object, paths: list[str]) -> LipwrightError:
    return LipwrightError(
        f'Keys cannot move the mouth of "{root.name}", because a driver sets {_some(paths)}. '
        "Mute that driver, or pose its controls and use Capture in the Mapping panel."
    )


def _never_opens(root: bpy.types.Object) -> LipwrightError:
    return LipwrightError(
        f'Nothing in the mapping of "{root.name}" opens its mouth. '
        "Capture Ah in the Mapping panel, or add a row for aa or jawOpen."
    )


def _not_recognised(parts: list[Any], shapes: list[str]) -> LipwrightError:
    found = {
        "shape keys and properties": shapes,
        "bones": [name for obj in parts if obj.pose for name in obj.pose.bones.keys()],  # noqa: SIM118
        "layers": [n.name for obj in parts if obj.type == "GREASEPENCIL" for n in obj.data.layers],
    }
    has = "; ".join(f"{kind}: {_some(names)}" for kind, names in found.items() if names)
    remedy = "Pose its mouth and click Capture in the Mapping panel, or pick another character."
    if "target_0" in shapes:
        remedy = f"If it came from a VRM file, click Read VRM Names. Otherwise: {remedy}"
    return LipwrightError(
        f'"{parts[0].name}" has no mouth that Lipwright recognises. '
        f"It has {has or 'no shape keys and no bones'}. {remedy}"
    )
