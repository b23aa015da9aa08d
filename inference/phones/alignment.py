"""Where a script's words lie in a sound, in the language that fits it best, if any does."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...motion.performance import RATE
from ...screenplay.passages import Passage
from .hmm import BLOCK_FRAMES, Logs, Nodes, Window, viterbi
from .phone_model import EVENT, GAP, NO_WORD, UNLISTED, PhoneModel, is_sound, with_mixtures
from .reading import Reading, with_spoken
from .states import SILENT_STATES, STATE_COUNT, STATES_PER_PHONE, States
from .writing import languages_of

_SURE_LOSS = 1.0
"""A script fits if it is less likely than the free phones by no more nats a frame than this."""
_BACKWARDS_SHARE = 0.65
"""A script also fits if it loses at most this share of what it loses backwards.

That allows for an accent, a language or a microphone in which nothing is heard well.
"""
WORD_LOSS_LIMIT = 3.0
"""Beyond this, in one word of a good script, the actor said something else."""
_POOR_HEARING = 2.0
"""Where the whole script is heard poorly, that limit rises by so many times its loss."""
_UNLISTED_LOSS = 2.5
"""A word that cannot be read fits any sound, which must not count in a script's favour."""
_PHONE_SKIP, _ASIDE_SKIP, _ASIDE_LOSS_LIMIT = -6.0, 10.0, 1.5
_SHORTEST_AD_LIB_FRAMES = 6
_MOST_CHARACTERS_A_FRAME, _NOTE_CHARACTERS = 3, 1000
_WORDS_BEHIND, _WORDS_AHEAD, _MOST_WORDS_SEEN = 30, 40, 200
"""Viterbi looks only this far round its best word."""
_WIDEST_REACH, _WIDEST_FRAMES, _SHORT_FRAMES = 6, 10 * 60 * RATE, 12 * RATE
"""Where that may have lost its way, it tries again further afield, as far as memory allows."""
_SUBTITLE_SLACK_SECONDS = 2.0
_LANGUAGE_FRAMES = 10 * 60 * RATE
"""Languages are tried until so many frames have been aligned in all."""


@dataclass(frozen=True, eq=False)
class Alignment:
    reading: Reading
    heard: States
    """(frames,) by the free phone loop."""
    written: Nodes
    """(frames,) the column of emissions that the script has there."""
    spoken: Nodes
    """(frames,) the word, or NO_WORD."""
    losses: Logs
    """(frames,) how much less likely what is written is than what was heard."""

    @cached_property
    def loss(self) -> float:
        """The mean loss over frames of speech.

        Subtitles answer only for the times that they are shown.
        """
        counts = self.written != EVENT
        if is_timed(self.reading.passages):
            shown = self.spoken != NO_WORD
            for start, end in (_times(self.reading.passages) * RATE).clip(0).astype(int):
                shown[start:end] = True
            counts &= shown
        speech = counts & (is_sound(self.heard) | (self.spoken != NO_WORD))
        return float(self.losses[counts].sum() / speech.sum()) if speech.any() else np.inf

    @cached_property
    def word_frames(self) -> Nodes:
        """(words, 2) each word's first frame, and the one after its last. Equal if skipped."""
        frames = np.flatnonzero(self.spoken != NO_WORD)
        words, numbers = self.spoken[frames], np.arange(len(self.reading.words))
        first = np.append(frames, len(self.spoken))[np.searchsorted(words, numbers)]
        return np.column_stack([first, first + np.bincount(words, minlength=len(numbers))])

    def loss_of(self, first: int, end: int) -> float:
        """The mean loss over the frames of these words. It is infinite if they were skipped."""
        frames = slice(self.word_frames[first, 0], self.word_frames[end - 1, 1])
        losses = self.losses[frames][self.spoken[frames] != NO_WORD]
        return float(losses.mean()) if len(losses) else np.inf

    @cached_property
    def missed(self) -> list[Passage]:
        """The passages that were skipped, or that the sound does not bear out."""
        reading = self.reading
        return [
            passage
            for passage, (first, end) in zip(
                reading.passages, itertools.pairwise(reading.starts), strict=True
            )
            if first < end
            and len(reading.passages) > 1
            and self.loss_of(first, end) > WORD_LOSS_LIMIT + self.loss / 2
        ]

    @cached_property
    def trusted(self) -> NDArray[np.bool_]:
        """(frames,) where the script's phones stand in for those that were heard."""
        words, limit = self.spoken + 1, WORD_LOSS_LIMIT + _POOR_HEARING * self.loss
        losses = np.bincount(words, self.losses) / np.bincount(words).clip(1)
        return (self.written < STATE_COUNT) & (losses[words] <= limit)


@dataclass(frozen=True, eq=False)
class Aligner:
    model: PhoneModel
    emissions: Logs
    heard: States
    reach: int = 1
    """How many times further than usual Viterbi looks."""

    def align(self, passages: list[Passage], language: str) -> Alignment | None:
        """Align a script, or return None if it does not match.

        Subtitles' times are a guide, and may be wrong.
        """
        if not any(any(map(str.isalnum, each.spoken)) for each in passages):
            if not self._has_room(passages):
                return None
            reading, frames = Reading.of(passages, "en"), len(self.heard)
            nothing = np.full(frames, GAP), np.full(frames, NO_WORD), np.zeros(frames)
            return Alignment(reading, self.heard, *nothing) if reading.notes else None
        untimed = [replace(each, seconds=None) for each in passages]
        tries = [(self, _within(passages, len(self.heard) / RATE))] if is_timed(passages) else []
        tries.append((self, untimed))
        reach = min(_WIDEST_REACH, _WIDEST_REACH * _WIDEST_FRAMES // len(self.heard))
        if reach > 1 and len(self.heard) > _SHORT_FRAMES:
            tries.append((replace(self, reach=reach), untimed))
        found: list[Alignment] = []
        for aligner, each in tries:
            if (best := aligner._in_best_language(each, language)) and aligner._fits(best):
                found.append(best)
                if best.loss <= _SURE_LOSS or (len(each) > 1 and not best.missed):
                    break
        return min(found, key=lambda each: each.losses.sum(), default=None)

    @cached_property
    def _columns(self) -> Logs:
        return with_mixtures(self.emissions)

    def _has_room(self, passages: list[Passage]) -> bool:
        """Told before anything is pronounced, so that a script for a whole film is soon refused."""
        characters = sum(len(each.text) for each in passages)
        return 0 < characters <= _NOTE_CHARACTERS + _MOST_CHARACTERS_A_FRAME * len(self.heard)

    def _in_best_language(self, passages: list[Passage], language: str) -> Alignment | None:
        if not self._has_room(passages):
            return None
        text = " ".join(each.spoken for each in passages)
        languages = languages_of(text) if language == "auto" else [language]
        found = []
        for each in languages[: max(2, _LANGUAGE_FRAMES // len(self.heard))]:
            if aligned := self._force(Reading.of(passages, each, with_asides=True)):
                found.append(aligned)
                if each == "en" == languages[0] and aligned.loss <= _SURE_LOSS:
                    break
        best = min(found, key=lambda each: each.loss, default=None)
        if best and (asides := best.reading.asides):
            spoken = [a for a in asides if best.loss_of(a.first, a.end) <= _ASIDE_LOSS_LIMIT]
            return self._force(Reading.of(with_spoken(passages, spoken), best.reading.language))
        return best

    def _fits(self, found: Alignment) -> bool:
        if (found.spoken == NO_WORD).all():
            return False
        if not _SURE_LOSS < found.loss <= WORD_LOSS_LIMIT:
            return found.loss <= _SURE_LOSS
        wrong = self._force(found.reading.backwards())
        return not wrong or found.loss <= _BACKWARDS_SHARE * wrong.loss

    def _force(self, reading: Reading) -> Alignment | None:
        if not 0 < len(reading.words) * STATES_PER_PHONE <= len(self.heard):
            return None
        events = {note.position for note in reading.notes if note.events}
        graph, owners = self.model.script(reading.words, _skips(reading), events)
        gaps = np.flatnonzero(owners == NO_WORD)
        if is_timed(reading.passages):  # A trimmed strip may begin or end inside a subtitle.
            starts, ends = _times(reading.passages).T * RATE
            graph.first[gaps[: reading.starts[(starts < 0).sum()] + 1]] = 0
            graph.last[gaps[reading.starts[(ends <= len(self.heard)).sum()] :]] = 0
        path = viterbi(graph, self._columns, _window(reading, gaps, self.reach))
        if path is None:
            return None
        path = _without_stray_sounds(path, owners, self.heard)
        frames, written = np.arange(len(path)), graph.columns[path]
        losses = self._columns[frames, self.heard] - self._columns[frames, written]
        losses[written == UNLISTED] = _UNLISTED_LOSS
        return Alignment(reading, self.heard, written, owners[path], losses)


def _skips(reading: Reading) -> list[tuple[int, int, float]]:
    """An aside may be unspoken, and so may one of several passages."""
    passages = itertools.pairwise(reading.starts) if len(reading.passages) > 1 else ()
    phones = np.cumsum([0, *(min(map(len, w.pronunciations), default=2) for w in reading.words)])
    return [
        *((aside.first, aside.end, _ASIDE_SKIP) for aside in reading.asides),
        *(
            (first, end, _PHONE_SKIP * (phones[end] - phones[first] + 4))
            for first, end in passages
            if first < end
        ),
    ]


def is_timed(passages: list[Passage]) -> bool:
    return bool(passages and passages[0].seconds)


def _times(passages: list[Passage]) -> Logs:
    return np.array([each.seconds for each in passages], np.float64).reshape(-1, 2)


def _within(passages: list[Passage], seconds: float) -> list[Passage]:
    """The passages that are shown during the sound.

    The first keeps a name that was given before it.
    """
    starts, ends = _times(passages).T
    kept = np.flatnonzero((ends >= 0) & (starts < seconds)).tolist()
    if not kept:
        return []
    name = next((each.speaker for each in passages[kept[0] :: -1] if each.speaker), "")
    return [replace(passages[kept[0]], speaker=name), *(passages[n] for n in kept[1:])]


def _window(reading: Reading, gaps: Nodes, reach: int) -> Window:
    """`gaps` are the nodes before each word, and the one after the last."""
    starts, last = np.array(reading.starts), len(reading.words)
    times = _times(reading.passages) if is_timed(reading.passages) else None
    ended = None if times is None else np.maximum.accumulate(times[:, 1])

    def window(frame: int, node: int) -> slice:
        low, high = 0, last
        if times is not None and ended is not None:
            earliest = frame / RATE - _SUBTITLE_SLACK_SECONDS
            latest = (frame + BLOCK_FRAMES) / RATE + _SUBTITLE_SLACK_SECONDS
            low = starts[np.searchsorted(ended, earliest)]
            high = starts[np.searchsorted(times[:, 0], latest)]
        if times is None or high - low > _MOST_WORDS_SEEN:
            word = min(max(int(np.searchsorted(gaps, node)), low), high)
            # Far enough to skip the passage that is about to begin.
            skipped = starts[min(np.searchsorted(starts, word + 3), len(starts) - 1)] + 10
            skipped *= skipped - word < _MOST_WORDS_SEEN
            low = max(low, word - reach * _WORDS_BEHIND)
            high = min(high, max(word + reach * _WORDS_AHEAD, skipped))
        return slice(gaps[low], gaps[high] + 1)

    return window


def _without_stray_sounds(path: Nodes, owners: Nodes, heard: States) -> Nodes:
    """A sound between two words that is too short to be an ad lib belongs to the second."""
    path = path.copy()
    starts = np.flatnonzero(np.diff(path)) + 1
    for start, end in itertools.pairwise(starts):
        is_brief_gap = owners[path[start]] == NO_WORD and end - start < _SHORTEST_AD_LIB_FRAMES
        if is_brief_gap and heard[start] not in SILENT_STATES:
            path[start:end] = path[end]
    return path
