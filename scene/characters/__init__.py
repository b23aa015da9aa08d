"""Reading a Blender character, and turning a Performance into the channels that move it.

Whatever is measured on its mesh is remembered until `forget`, so that a slider costs only the
mixing.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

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
from ...rigs.mapping import Link, Mapping
from ...rigs.rig import SHUT_MM, Rig
from ...rigs.sources import (
    COLUMN,
    HEAD,
    OPENERS,
    lacking,
    own_emotions,
    shows_emotion,
    unused_options,
)
from ..fcurves.channel import Channel
from .bones import read_bones, skeleton_of
from .controls import Property, Track, channels, find
from .drivers import around_drivers, driver_of
from .flame import Flame, make_room
from .measure import calibrate, moves_only_vertices
from .members import could_speak, members, root_of
from .memory import forget, remembered
from .recognition import NoMouthError, is_muted, recognised, some
from .stored import read_mapping

__all__ = ["Character", "NoMouthError", "find_character", "forget", "root_of", "speakers"]

_CORRECTIVE_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Character:
    members: list[bpy.types.Object]
    description: str
    own: Mapping
    """The animator's mapping, or the shapes or drawings that were recognised. Bones come on top."""
    guess: str = ""
    is_guessed: bool = False
    muted: tuple[Link, ...] = ()
    flame: Flame | None = None
    is_edited: bool = False
    emotions: tuple[Link, ...] = ()
    """Poses that the animator captured on a character that is otherwise as it was recognised."""
    is_posed: bool = False
    has_feelings: bool = False

    @property
    def root(self) -> bpy.types.Object:
        return self.members[0]

    @property
    def rig(self) -> Rig:
        return self._fit()[0]

    @property
    def notices(self) -> tuple[str, ...]:
        notices = () if self.own.cue_set else tuple(self._fit()[1])
        if self.is_guessed:
            remedy = "Read VRM Names" if '"target_' in self.guess else "Edit Mapping or Capture"
            notices += (
                f'The shape keys of "{self.root.name}" have no names that Lipwright knows. From '
                f"their looks, it {self.guess}. To change that, click {remedy}.",
            )
        if self.has_feelings and (self.own.cue_set or not shows_emotion(self.rig.linked)):
            remedy = "" if self.own.cue_set else " Capture poses for it in the Mapping panel."
            notices += (
                f'The face of "{self.root.name}" has nothing to show emotion with.{remedy}',
            )
        return notices

    @property
    def lacks(self) -> tuple[str, ...]:
        """Which of blink, smile and look it cannot do."""
        return () if self.flame else lacking(self._sources)

    @property
    def unused_options(self) -> frozenset[str]:
        """The options that have nothing to move on it."""
        return frozenset() if self.flame else unused_options(self._sources)

    @property
    def _sources(self) -> set[str]:
        sources = {link.source for link in (*self.own.links, *self.emotions)}
        if not self.own.cue_set:
            sources |= skeleton_of(self.root).sources(alone=self._speaks_by_bones)
        return sources

    @property
    def _speaks_by_bones(self) -> bool:
        return not self.is_edited and not any(link.source in OPENERS for link in self.own.links)

    @property
    def mapping(self) -> Mapping:
        """Everything that speech moves, before drivers are followed."""
        if self.own.cue_set:
            return self.own
        skeleton, links = skeleton_of(self.root), list(self.own.links)
        bones, sources = read_bones(self.root, skeleton), {link.source for link in links}
        if self._speaks_by_bones:
            links += [link for link in skeleton.face_links(bones) if link.source not in sources]
        elif skeleton.jaw_goes_with_shapes and not self.is_edited:
            links += self._undriven(skeleton.jaw_links(bones, self.own.links))
        links += self._undriven(k for k in skeleton.turn_links(bones) if k.source not in sources)
        captured = own_emotions({link.source for link in self.emotions})
        kept = [link for link in links if link.source.removesuffix("Mouth") not in captured]
        return Mapping((*kept, *self.emotions))

    def measure(self) -> None:
        """Now, and not when its `rig` is first needed."""
        if not self.own.cue_set:
            self._fit()

    def for_settings(self, settings: Settings) -> "Character":
        """The character as these settings use it.

        In pose-to-pose, one that has visemes beside its other shapes speaks by those.
        """
        feels = settings.emotion != "neutral" or any(getattr(settings, name) for name in EMOTIONS)
        character = replace(self, has_feelings=feels)
        is_fixed = self.is_posed or self.is_edited or self.own.cue_set or self._speaks_by_bones
        if not settings.pose_to_pose or is_fixed:
            return character
        return replace(character, own=recognised(self.members, posed=True).mapping, is_posed=True)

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

    def _fit(self) -> tuple[Rig, list[str]]:
        mapped = self.root.name, self.own, self.emotions
        who = "rig", self.root.session_uid, self.is_posed
        if flame := self.flame:
            return remembered(who, flame.fingerprint, lambda: (flame.rig(), []))
        return remembered(who, mapped, self._measure)

    def _measure(self) -> tuple[Rig, list[str]]:
        links, blocked = around_drivers(self.mapping.links, self.members)
        rig = Rig.of(links, follows_gap=not self.is_edited)
        if not rig.opener:
            raise _driven(self.root, blocked) if blocked else _never_opens(self.root)
        notices = [f"Drivers keep these still: {some(blocked)}."] if blocked else []
        targets = [find(control, self.members) for control in rig.controls]
        limits = np.array([target.limits for target in targets], np.float32).reshape(-1, 2)
        opening = [targets[n] for n in np.flatnonzero(rig.gains[COLUMN[rig.opener]])]
        rig = calibrate(replace(rig, limits=limits.T), targets, self.members)
        if not rig.witness and moves_only_vertices(self.members):
            _refuse_idle(self.root, opening)
        if not rig.mouth:
            notices.append(
                f'The lips of "{self.root.name}" could not be found on its mesh, so its shapes are '
                "used as they are. Check that the mouth shuts on p, b and m."
            )
        elif rig.least_gap_mm > 2 * SHUT_MM:
            notices.append(
                f'No shape shuts the lips of "{self.root.name}". Give it one, or capture M B P.'
            )
        return rig, notices


def find_character(obj: bpy.types.Object) -> Character:
    """The character that `obj` is any part of."""
    parts = members(root_of(obj))
    edited = read_mapping(parts[0]) or Mapping(())
    if not edited.is_only_emotions:
        count = len({link.source for link in edited.links})
        kind = "drawings" if edited.cue_set else "shapes"
        return Character(parts, f"Own mapping, {count} {kind}", edited, is_edited=True)
    return Character(parts, *recognised(parts), emotions=edited.links)


def speakers(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """The root of each character that is recognised."""
    found = []
    for root in dict.fromkeys(root_of(obj) for obj in scene.objects if could_speak(obj)):
        with suppress(LipwrightError):
            found.append(find_character(root))
    # Cloth or a flag may pass for a mouth, so a guess never stands beside a known character.
    found = [character for character in found if not character.is_guessed] or found
    control_rigs = {obj for character in found for obj in character.members[1:]}
    roots = [character.root for character in found]
    return [root for root in roots if root not in control_rigs] or roots


def _driven(root: bpy.types.Object, paths: list[str]) -> LipwrightError:
    return LipwrightError(
        f'Keys cannot move the mouth of "{root.name}", because a driver sets {some(paths)}. '
        "Mute that driver, or pose its controls and use Capture in the Mapping panel."
    )


def _refuse_idle(root: Any, opening: list[Property]) -> None:
    """`opening` is what should open the mouth, and was seen to move no vertex."""
    struct = opening[0].struct
    if (
        opening[0].is_custom
        or is_muted(struct)
        or not getattr(opening[0].owner, "use_relative", True)
    ):
        return
    if isinstance(struct, bpy.types.ShapeKey):
        cause = f'the shape key "{struct.name}" moves no vertex. Check it and its vertex group'
    elif isinstance(struct, bpy.types.PoseBone):
        cause = f'the bone "{struct.name}" moves no vertex. Check its weights and constraints'
    else:
        return
    raise NoMouthError(
        f'The mouth of "{root.name}" cannot open, because {cause}, or click Add a Mouth.'
    )


def _never_opens(root: bpy.types.Object) -> LipwrightError:
    return LipwrightError(
        f'Nothing in the mapping of "{root.name}" opens its mouth. '
        "Capture Ah in the Mapping panel, or add a row for aa or jawOpen."
    )
