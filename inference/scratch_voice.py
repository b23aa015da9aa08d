"""A script read aloud by eSpeak NG, to block a scene with before it is recorded."""

import io
import re
import wave

import numpy as np

from ..errors import LipwrightError
from ..screenplay.passages import Passage
from .phones import espeak
from .phones.script import pronounceable, voices_of, written_words
from .phones.writing import languages_of

MOST_CHARACTERS = 60_000
"""This is about an hour of speech."""

_VARIANTS = ("m3", "f3", "m1", "f4", "m4", "f2")
"""eSpeak NG's voices. Each new speaker gets the next one."""
_WORDS_PER_MINUTE, _FASTEST = 155, 260
_EDGE_SECONDS, _TURN_SECONDS, _EVENT_SECONDS, _PAUSE_SECONDS = 0.3, 0.45, 1.0, 0.6
_LONGEST_SECONDS = 2 * 3600
_PAUSE = re.compile(r"\b(beat|pause|silence)\b", re.I)


def read_aloud(passages: list[Passage], language: str) -> bytes:
    """A WAV file. A laugh or a beat is a silence, and subtitles keep to their times."""
    text = " ".join(each.spoken for each in passages)
    if not written_words(text):
        raise LipwrightError("The script has no words to speak. Type some in Script and Speakers.")
    if len(text) > MOST_CHARACTERS or any(
        (p.seconds or [0])[-1] > _LONGEST_SECONDS for p in passages
    ):
        raise LipwrightError("The script is too long to speak at once. Give a scene at a time.")
    if not (languages := languages_of(text) if language == "auto" else [language]):
        raise LipwrightError("The script's writing cannot be read. Spell it in Latin letters.")
    sound, speakers, variant = bytearray(), dict[str, int](), 0
    for passage in passages:
        if passage.speaker:
            variant = speakers.setdefault(passage.speaker.casefold(), len(speakers))
        own = _language_of(passage, languages[0], may_guess=language == "auto")
        voice = f"{voices_of(own)[0]}+{_VARIANTS[variant % len(_VARIANTS)]}"
        said = _said(passage, own, voice, _WORDS_PER_MINUTE)
        wait = _silence(_TURN_SECONDS if sound else _EDGE_SECONDS)
        if passage.seconds:
            start, end = (len(_silence(each)) for each in passage.seconds)
            if len(said) > end - start:
                speed = _WORDS_PER_MINUTE * len(said) // max(end - start, 1)
                said = _said(passage, own, voice, min(speed, _FASTEST))
            wait = bytes(max(start - len(sound), 0))
        sound += wait + said
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, espeak.SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(sound + _silence(_EDGE_SECONDS))
    return file.getvalue()


def _language_of(passage: Passage, usual: str, may_guess: bool) -> str:
    """A speech that cannot be in the script's language is read in its own, and not spelled out."""
    likely = languages_of(passage.spoken) if may_guess else []
    return usual if usual in likely or not likely else likely[0]


def _said(passage: Passage, language: str, voice: str, words_per_minute: int) -> bytes:
    """Words are said in one breath across a note that only gives their manner."""
    breaths = [(0.0, "")]
    for note, text, events, _ in passage.parts():
        if seconds := len(events) * _EVENT_SECONDS + bool(_PAUSE.search(note)) * _PAUSE_SECONDS:
            breaths.append((seconds, ""))
        breaths[-1] = breaths[-1][0], f"{breaths[-1][1]} {text}"
    return b"".join(
        _silence(seconds) + espeak.say(pronounceable(text, language), voice, words_per_minute)
        for seconds, text in breaths
    )


def _silence(seconds: float) -> bytes:
    return np.zeros(round(max(seconds, 0) * espeak.SAMPLE_RATE), np.int16).tobytes()
