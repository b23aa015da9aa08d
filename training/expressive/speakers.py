"""The filmed speakers, each brought to average size, who can then say any line in any manner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor

from ...inference.engines.articulation import LIP_EFFECT_MM
from ...inference.networks.layout import FACE, HEAD, LIPS, UPPER
from ...inference.tracking.fitting import Motion
from ...motion.arkit import columns
from ...motion.performance import RATE, Performance
from ...motion.styles import measure, steadied
from ..cache import Array
from .manners import FACTORS, TEMPO, Manner, act

_POSTURE_FRAMES = 2 * RATE
"""Slower turns of the head than this are where the speaker faces, which is the animator's."""
_EVENING = np.array(Manner(1, 1, 1, 0.6, 0.6, 0.8, 0.8, 0.8, 0, 0, 0, 0))
"""How far each factor is evened out. A still face's motion is largely the tracker's."""
_TRACKED_SHARE = 0.5
"""The share of a filmed mouth that is learned. The rest is that of `precise`."""


@dataclass(frozen=True)
class Scene:
    sound: Tensor
    """(batch, frames, SOUND)"""
    face: Tensor
    """(batch, frames, len(FACE))"""


@dataclass(frozen=True)
class Speakers:
    faces: Array
    """(frames, len(FACE)), the recordings end to end."""
    sound: Array
    """(frames, SOUND) beside them."""
    starts: Array
    speech: Array
    """(frames, SOUND) of lines that were not filmed."""

    @classmethod
    def of(
        cls, recordings: Sequence[tuple[Motion, Array, Performance]], speech: Array
    ) -> "Speakers":
        """Each recording is its motion, its sound, and what `precise` makes of that."""
        faces = [_face(motion) for motion, _, _ in recordings]
        sizes = np.array([_size(f, each[2]) for f, each in zip(faces, recordings, strict=True)])
        sizes[:, 3:] /= np.median(sizes[:, 3:], axis=0)
        for face, size in zip(faces, sizes**_EVENING, strict=True):
            face /= size[FACTORS]
        starts = np.cumsum([0, *map(len, faces)])
        sound = np.concatenate([sound for _, sound, _ in recordings])
        return cls(np.concatenate(faces), sound, starts, speech)

    def choose(self, count: int, random: Generator) -> Array:
        """Recordings, the longer ones more often."""
        share = np.sqrt(np.diff(self.starts))
        return random.choice(len(share), count, p=share / share.sum())

    def play(
        self,
        recordings: Array,
        manners: Array,
        frames: int,
        own_share: float,
        random: Generator,
        tracked_share: float = _TRACKED_SHARE,
    ) -> Scene:
        """`own_share` of them say their own line. The others lend their head and brows to one."""
        count = len(recordings)
        own = random.random(count) < own_share
        pace = np.exp(random.normal(0, 0.08, count))
        tempo = pace * np.where(own, manners[:, TEMPO] ** 0.3, manners[:, TEMPO])
        first, lengths = self.starts[recordings], np.diff(self.starts)[recordings] - 1
        start = random.random(count) * (lengths - frames * tempo).clip(0)
        within = start[:, None] + np.arange(frames) * tempo[:, None]
        # A recording that is too short runs backwards from its end.
        within = lengths[:, None] - np.abs(within % (2 * lengths[:, None]) - lengths[:, None])
        face = _between(self.faces, first[:, None] + within)
        line = random.integers(len(self.speech) - frames, size=(count, 1)) + np.arange(frames)
        sound = self.speech[line].astype(np.float32)
        position = first[own, None] + within[own]
        sound[own] = _between(self.sound, position)
        face[..., LIPS] = sound[..., LIPS] + (own * tracked_share)[:, None, None] * (
            face[..., LIPS] - sound[..., LIPS]
        )
        face[..., -2:] *= random.choice([-1, 1], (count, 1, 1))  # In a mirror.
        heard = torch.from_numpy(sound)
        return Scene(heard, act(torch.from_numpy(face), heard[..., -1], torch.from_numpy(manners)))


def _face(motion: Motion) -> Array:
    face = np.hstack([motion.weights[:, [columns(name)[0] for name in FACE[:-3]]], motion.head])
    face[:, HEAD] -= ndimage.gaussian_filter1d(face[:, HEAD], _POSTURE_FRAMES, axis=0)
    face[:, UPPER] = steadied(face[:, UPPER])
    return face


def _size(face: Array, precise: Performance) -> Manner:
    """The mouth's as a factor on what `precise` makes of the same line; the rest as spreads."""
    ours = measure(precise.neutral + precise.style, precise.head)[:, :2]
    ours[:, 0] *= 1 - precise.closure
    gap, width = (face[:, LIPS] @ LIP_EFFECT_MM).std(axis=0) / ours.std(axis=0)
    inner, outer, down, nod, turn, tilt = face[:, UPPER].std(axis=0) + 0.005
    return Manner(gap, gap, width, (inner + outer) / 2, down, nod, turn, tilt)


def _between(rows: Array, position: Array) -> Array:
    before = np.floor(position).astype(np.intp)
    share = (position - before)[..., None].astype(np.float32)
    return rows[before] * (1 - share) + rows[np.ceil(position).astype(np.intp)] * share
