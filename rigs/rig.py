"""A rig: a character's controls as a linear function of the sources, steered by its own lips."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..motion.face import Face
from ..motion.lips import REFERENCE
from ..motion.performance import Floats
from ..motion.visemes import VISEMES
from ..options.settings import EMOTIONS
from .mapping import Control, Link
from .mouth import Mouth, Points
from .sources import (
    COLUMN,
    EMOTION_MOUTHS,
    EYES,
    FEELINGS,
    HEAD,
    MOUTH,
    SOURCES,
    VISEME_COLUMNS,
    group_of,
    source_weights,
    starting,
)
from .witness import Witness

SHUT_MM = 1.0

_REFERENCE_GAP_MM = np.pad(
    REFERENCE.gap_effect_mm, (0, len(SOURCES) - len(REFERENCE.gap_effect_mm))
)
_JAW, _SHUT, _PUCKER = COLUMN["jawOpen"], COLUMN["PP"], COLUMN["mouthPucker"]
_CLOSE = COLUMN["mouthClose"]
_OPENERS = starting("mouthFunnel", "mouthLowerDown", "mouthUpperUp", "mouthShrugUpper", "noseSneer")
_CLOSERS = starting("mouthClose", "mouthShrugLower", "mouthRoll", "mouthPress")
_EMOTIONS, _EMOTION_MOUTHS = (
    [COLUMN[name] for name in each] for each in (EMOTIONS, EMOTION_MOUTHS)
)
_FEELINGS = _EMOTIONS + _EMOTION_MOUTHS
_WIDEST_EMOTION_MM, _LEAST_SHARE = 8.0, 0.6
"""A pose that opens the mouth further than it may is played at less, down to this share."""
_JAW_RANGE = (0.6, 1.6)
"""A jaw that is further than this from the reference's is a cartoon's, and keeps its own scale."""
_WIDEST_VISEME_MM = 22.0
_VOWELS = [COLUMN[name] for name in ("aa", "E", "oh", "ih", "ou")]
_USUAL_SIZE, _MOST_GROWTH = 1.4, 1.7
"""Ordinary speech peaks at this size. Beyond it the vowels grow, by up to this much."""
_WIDEST_SHOUT_MM, _STACKED = 30.0, 0.6
"""Vowels are laid over each other, each up to this share, only for a mouth narrower than this."""
_AJAR_MM = 8.0
_SEAL_MM = 0.3
"""A closure aims this far past touching, so that sparse keys leave no glint of teeth."""
_PRESS_MM = 1.0
"""How far a shape may press one lip into the other."""
_KEY_ERROR_MM = 0.2
"""Each source's share of the error that sparse keys may make. Several add up at the lips."""
_VISEME_REACH_MM = 10.0
_TURN_REACH_MM = 100.0


@dataclass(frozen=True, eq=False)
class Rig:
    controls: tuple[Control, ...]
    rest: Floats
    """(controls,)"""
    gains: Floats
    """(sources, controls)"""
    limits: Floats
    """(2, controls) the least and the most that each control takes."""
    follows_gap: bool
    """Whether the lips part exactly as the reference head's do, or as far as the gains say."""
    rest_gap_mm: float
    gap_effect_mm: Floats
    """(sources,) The reference head's, until the rig is calibrated."""
    rounds_by_funnel: bool
    """Whether mouthFunnel stands in for a mouthPucker that is missing, or does not round."""
    known_tolerances: Floats | None = None
    """(controls,) where each control's own reach has been measured, and elsewhere zero."""
    mouth: Mouth | None = None
    mesh: str = ""
    """The object on which `mouth` was found."""
    mm_per_unit: float = 0.0
    """What one unit of that mesh counts as in `gap_effect_mm`."""
    witness: Witness | None = None

    @classmethod
    def of(cls, links: Iterable[Link], follows_gap: bool = True) -> "Rig":
        """An uncalibrated rig, with no limits."""
        links = tuple(links)
        rest = {link.control: link.offset for link in reversed(links)}
        column = {control: n for n, control in enumerate(dict.fromkeys(k.control for k in links))}
        gains = np.zeros((len(SOURCES), len(column)), np.float32)
        for link in links:
            gains[COLUMN[link.source], column[link.control]] += link.gain
        return cls(
            tuple(column),
            np.array([rest[control] for control in column], np.float32),
            gains,
            np.array([[-np.inf], [np.inf]], np.float32).repeat(len(column), axis=1),
            follows_gap and not gains[VISEME_COLUMNS].any(),
            REFERENCE.rest_gap_mm,
            _REFERENCE_GAP_MM * gains.any(axis=1),
            not gains[_PUCKER].any(),
        )

    @cached_property
    def linked(self) -> frozenset[str]:
        return frozenset(np.array(SOURCES)[self.gains.any(axis=1)].tolist())

    @property
    def opener(self) -> str | None:
        """The source that best shows where the lips are."""
        return next((name for name in ("jawOpen", "aa", "E", "oh") if name in self.linked), None)

    @property
    def lip_sources(self) -> list[str]:
        """The sources whose effect on the lips is worth measuring."""
        moves_lips = MOUTH | {name for name in SOURCES if name.startswith(("cheek", "nose"))}
        return [name for name in SOURCES if name in self.linked & (moves_lips | FEELINGS)]

    @property
    def emotion_controls(self) -> list[int]:
        """The controls in an emotion's pose that are not known to be the mouth's part of it."""
        return [int(n) for n in np.flatnonzero(self.gains[_EMOTIONS].any(axis=0))]

    def with_emotion_mouths(self, controls: list[int]) -> "Rig":
        """A copy of the rig in which these of its `emotion_controls` move only the mouth."""
        gains = self.gains.copy()
        gains[np.ix_(_EMOTION_MOUTHS, controls)] += gains[np.ix_(_EMOTIONS, controls)]
        gains[np.ix_(_EMOTIONS, controls)] = 0
        return replace(self, gains=gains)

    def calibrated(self, mouth: Mouth, rest: Points, moved: dict[str, Points]) -> "Rig":
        """A copy of the rig that knows where `mouth.vertices` are at rest and how each source moves
        them.
        """
        to_mm = mouth.width_mm / float(mouth.width(rest))
        effect = np.array([mouth.gap(moved[name]) if name in moved else 0 for name in SOURCES])
        if effect[_JAW] > 0:
            matched = _REFERENCE_GAP_MM[_JAW] / effect[_JAW]
            to_mm = float(np.clip(to_mm, *np.multiply(_JAW_RANGE, matched)))
        pucker_mm = mouth.width(moved.get("mouthPucker", 0 * rest)) * to_mm
        return replace(
            self,
            rest_gap_mm=float(mouth.gap(rest)) * to_mm,
            gap_effect_mm=(effect * to_mm).astype(np.float32),
            rounds_by_funnel=bool(pucker_mm > REFERENCE.width_effect_mm[_PUCKER] / 3),
            mouth=mouth,
            mm_per_unit=to_mm,
        )

    def values(self, face: Face, in_full: bool = False) -> Floats:
        """(frames, controls). Unless played `in_full`, a gaping ah is brought nearer to life."""
        weights = source_weights(face, self.linked)
        if self.rounds_by_funnel and self.follows_gap:
            weights[:, COLUMN["mouthFunnel"]] += face.weights[:, _PUCKER]
        weights = np.minimum(weights, self._ceiling)
        widest_mm = self.gap_effect_mm[VISEME_COLUMNS].max()
        if widest_mm > _WIDEST_VISEME_MM and not in_full:
            weights[:, COLUMN["aa"]] *= max(_LEAST_SHARE, _WIDEST_VISEME_MM / widest_mm)
        self._enlarge(weights, (face.size / _USUAL_SIZE).clip(1, _MOST_GROWTH))
        opening_mm = self.gap_effect_mm[_FEELINGS].clip(_WIDEST_EMOTION_MM)
        weights[:, _FEELINGS] *= (_WIDEST_EMOTION_MM / opening_mm).clip(_LEAST_SHARE)
        if self._is_held_shut:
            shutting = self.rest_gap_mm / -self.gap_effect_mm[_CLOSE]
            weights[:, _CLOSE] = (weights[:, _CLOSE] + shutting).clip(0, self._ceiling[_CLOSE])
        self.steer(weights, self._wanted_gap_mm(face, weights))
        values: Floats = (self.rest + weights @ self.gains).clip(*self.limits)
        return values

    @property
    def _is_held_shut(self) -> bool:
        return bool(self.mouth and self.mouth.is_held_shut and self.gap_effect_mm[_CLOSE] < 0)

    def _enlarge(self, weights: Floats, growth: Floats) -> None:
        """Scale the vowels. What one has no room for goes to the other open ones, on top of it."""
        wanted, ceiling = weights[:, _VOWELS] * growth[:, None], self._ceiling[_VOWELS]
        weights[:, _VOWELS] = np.minimum(wanted, ceiling)
        reach_mm = self.gap_effect_mm[_VOWELS].clip(0)
        left_mm = (wanted - ceiling).clip(0) @ reach_mm
        left_mm = np.minimum(left_mm, _WIDEST_SHOUT_MM - self.gap_mm(weights)).clip(0)
        for column, most, mm in zip(_VOWELS[:4], ceiling, reach_mm, strict=False):
            if mm > 1:
                added = np.minimum(left_mm / mm, (_STACKED * most - weights[:, column]).clip(0))
                weights[:, column] += added
                left_mm = left_mm - added * mm

    @property
    def least_gap_mm(self) -> float:
        """The gap that is left on a p, b or m."""
        weights = np.zeros((1, len(SOURCES)), np.float32)
        weights[0, _SHUT] = self._ceiling[_SHUT].clip(0, 1)
        self.steer(weights, np.zeros(1, np.float32))
        return float(self.gap_mm(weights)[0])

    @cached_property
    def _leaders(self) -> list[str]:
        """For each control, the source that moves the lips most through it."""
        pull = np.abs(self.gains) * (self._reach_mm + 1e-3)[:, None]
        return [SOURCES[row] for row in pull.argmax(axis=0)]

    @property
    def groups(self) -> list[str]:
        """Each control's F-curve group. One that the lips share with the jaw is the lips'."""
        lips = self.gains[[group_of(source) == "Lips" for source in SOURCES]].any(axis=0)
        return [
            "Lips" if shared else group_of(source)
            for source, shared in zip(self._leaders, lips, strict=True)
        ]

    @property
    def tolerances(self) -> Floats:
        """How far each control may stray from its values without the lips visibly changing."""
        rows = [COLUMN[source] for source in self._leaders]
        share = np.minimum(0.03, _KEY_ERROR_MM / np.maximum(self._reach_mm[rows], 1))
        tolerances: Floats = share * np.abs(self.gains[rows, range(len(rows))])
        known = self.known_tolerances
        return tolerances if known is None else np.where(known > 0, known, tolerances)

    @cached_property
    def _reach_mm(self) -> Floats:
        reach = np.maximum(np.abs(self.gap_effect_mm), np.abs(_REFERENCE_GAP_MM))
        shapes = len(REFERENCE.width_effect_mm)
        reach[:shapes] = np.maximum(reach[:shapes], np.abs(REFERENCE.width_effect_mm))
        reach[starting(*HEAD, *EYES)] = _TURN_REACH_MM
        reach[VISEME_COLUMNS] = np.maximum(reach[VISEME_COLUMNS], _VISEME_REACH_MM)
        return reach

    @cached_property
    def _ceiling(self) -> Floats:
        """The weight of each source at which one of its controls reaches its limit."""
        return self._room(self.gains).clip(0, 1.5) * self.gains.any(axis=1)

    def _room(self, gains: Floats) -> Floats:
        room = np.where(gains > 0, self.limits[1], self.limits[0]) - self.rest
        times = np.divide(room, gains, out=np.full_like(gains, np.inf), where=gains != 0)
        least: Floats = times.min(axis=-1, initial=np.inf)
        return least

    def gap_mm(self, weights: Floats) -> Floats:
        return self.rest_gap_mm + weights @ self.gap_effect_mm

    def _wanted_gap_mm(self, face: Face, weights: Floats) -> Floats:
        touching_mm = min(self.rest_gap_mm, -_SEAL_MM)  # Shut lips may hide each other's edges.
        if not self.follows_gap:
            own = self.gap_mm(weights)
            return np.where(own > 0, own * (1 - face.closure**2), own.clip(touching_mm - _PRESS_MM))
        reference = REFERENCE.gap_mm(face.weights).clip(0)
        # In silence the lips return to their own rest, which may be parted.
        resting = face.visemes[:, VISEMES.index("sil")] * (1.1 - reference / _AJAR_MM).clip(0, 1)
        own_rest_mm = (
            resting * (self.rest_gap_mm - REFERENCE.rest_gap_mm) * (not self._is_held_shut)
        )
        felt_mm = (weights[:, _FEELINGS] @ self.gap_effect_mm[_FEELINGS]).clip(0)
        free = (1 - face.closure) * (1 - face.visemes[:, VISEMES.index("FF")])
        own_rest_mm += felt_mm * free * (_AJAR_MM / reference.clip(_AJAR_MM))
        wanted: Floats = (reference + own_rest_mm + face.closure * touching_mm).clip(touching_mm)
        return wanted

    def steer(self, weights: Floats, wanted_mm: Floats) -> None:
        """Bring the gap to `wanted_mm`, by the means that change the face's look least."""
        effect, ceiling = self.gap_effect_mm, self._ceiling
        closers = [column for column in (*_CLOSERS, _SHUT) if effect[column] < -0.5]
        pressers = [column for column in closers if column != _CLOSE]
        openers = [column for column in (*_OPENERS, *VISEME_COLUMNS) if effect[column] > 0.5]
        grins, faces = (
            [n for n in each if effect[n] > 0.5] for each in (_EMOTION_MOUTHS, _EMOTIONS)
        )
        clenched = -min(0.3, float(self._room(-self.gains[_JAW])))
        widen, narrow = 1, -1
        for direction, columns, goal in (
            (widen, closers, 0.0),
            (widen, [_JAW], ceiling[_JAW]),
            (narrow, [_JAW], 0.0),
            (narrow, openers + grins, 0.0),
            (narrow, pressers, ceiling[pressers].clip(0, 0.6)),
            (narrow, [_JAW], clenched),
            (narrow, faces, 0.0),
            (narrow, closers, ceiling[closers]),
        ):
            change = goal - weights[:, columns]
            offered_mm = direction * change @ effect[columns]
            needed_mm = direction * (wanted_mm - self.gap_mm(weights))
            helps = (offered_mm > 1e-4) & (needed_mm > 1e-3)
            share = np.divide(needed_mm, offered_mm, out=np.zeros_like(needed_mm), where=helps)
            weights[:, columns] += share.clip(0, 1)[:, None] * change
