"""A script's text as words, each with the ways in which it may be said."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from ...options.languages import LANGUAGES
from . import english, espeak
from .sounds import Pronunciation, from_ipa, from_pinyin, from_romaji

_DIRECTIONS = re.compile(r"\[[^\]\n]*\]")
_HAN = re.compile("([\u3007\u3400-\u9fff\U00020000-\U0003134f]+)")
_VOICES = {
    "en": ["en-us"],
    "es": ["es-419", "es"],
    "no": ["nb"],
    "pt": ["pt-br", "pt"],
    "zh": ["cmn-latn-pinyin"],
}
"""eSpeak NG's names for a language's main accents, where they are not just its code."""
_PARTICLES = {"は": "wa", "へ": "e"}
_LONGEST_WORD = 60


@dataclass(frozen=True)
class Word:
    text: str
    pronunciations: tuple[Pronunciation, ...]
    """This is empty for a word that cannot be read: its sounds are then taken from the
    recording.
    """


def read_script(text: str, language: str = "en") -> list[Word]:
    """Punctuation and [stage directions] are not spoken. `language` is a code such as fr."""
    text = unicodedata.normalize("NFKC", _DIRECTIONS.sub(" ", text)).replace("\u2019", "'")
    if language == "en":
        return [Word(word, english.pronunciations(word)) for word in english.WORD.findall(text)]
    read = {"ja": _japanese, "zh": _mandarin}.get(language)
    written = written_words(text)
    if read:
        return [word for each in written for word in read(each)]
    # Changing the voice is slow, so each one reads all the words.
    accents = [
        [_spelled(word, language, voice) for word in written] for voice in voices_of(language)
    ]
    return [
        Word(word, tuple(dict.fromkeys(sum(ways, ())))[: english.MOST_PRONUNCIATIONS])
        for word, *ways in zip(written, *accents, strict=True)
    ]


def sounded_out(word: Word) -> Word:
    """An English word that the dictionary lacks, as its letters suggest."""
    return word if word.pronunciations else Word(word.text, _spelled(word.text, "en", "en-us"))


def pronounceable(text: str, language: str) -> str:
    """The text as eSpeak NG needs it: Japanese in kana, and no shouting in capitals."""
    if language == "ja":
        return " ".join(piece["hira"] for piece in _kakasi().convert(text))
    return text.lower() if text.isupper() else text


def voices_of(language: str) -> list[str]:
    return _VOICES.get(language, [language])


def written_words(text: str) -> list[str]:
    """Unlike a pattern's \\w, this keeps the vowel signs of Hindi and Arabic in their words."""
    runs = groupby(text, lambda c: unicodedata.category(c)[0] in "LMN" or c in "'\u200c\u200d")
    words = ("".join(run).strip("'\u200c\u200d") for is_word, run in runs if is_word)
    return [word for word in words if word]


@lru_cache(maxsize=50_000)
def _spelled(word: str, language: str, voice: str) -> tuple[Pronunciation, ...]:
    """Inside a sentence, and alone. Alone, the Russian word в is read as the letter's name."""
    if language not in LANGUAGES or len(word) > _LONGEST_WORD:
        return ()
    # A word in capitals would be spelled out.
    said = (word.replace("I", "\u0131").replace("İ", "i") if language == "tr" else word).lower()
    after = "a" if language == "pl" else "1"  # "Un" brings out the French liaison.
    alone = espeak.phonemes(said, voice)
    inside = espeak.phonemes(f"{said} {after}", voice)[: -len(espeak.phonemes(after, voice))]
    ways = [alone] if said.isdigit() else [alone, inside] if said[1:] else [inside, alone]
    return sum((from_ipa(way, language) for way in ways), ())


def _foreign(word: str) -> Word:
    """Latin letters or figures among Chinese or Japanese. Figures have too many readings."""
    return Word(word, english.pronunciations(word) if word.isalpha() else ())


def _mandarin(written: str) -> Iterator[Word]:
    """A word for each character."""
    from pypinyin import Style, lazy_pinyin

    for run in filter(None, _HAN.split(written)):
        if not _HAN.fullmatch(run):
            yield _foreign(run)
            continue
        blanks: Any = lambda unknown: [""] * len(unknown)  # noqa: E731
        initials, finals = (
            lazy_pinyin(run, style, errors=blanks) for style in (Style.INITIALS, Style.FINALS)
        )
        for character, initial, final in zip(run, initials, finals, strict=True):
            phones = from_pinyin(initial, final)
            yield Word(character, (phones,) if phones else ())


def _japanese(written: str) -> Iterator[Word]:
    for piece in _kakasi().convert(written):
        text, romaji = piece["orig"], piece["hepburn"]
        if text.isascii():
            yield _foreign(text)
            continue
        readings = [romaji]
        if (kana := piece["hira"][-1:]) in _PARTICLES:
            readings.insert(0, romaji[:-2] + _PARTICLES[kana])
        if (kana := text[0]) in _PARTICLES:
            readings += [_PARTICLES[kana] + reading[2:] for reading in readings]
        # An i or u between voiceless sounds, or after one at the end, is often not voiced.
        readings += [re.sub("(?<=[kshtpf])[iu](?=[kshtpcf]|$)", "", each) for each in readings]
        yield Word(text, tuple(dict.fromkeys(filter(None, map(from_romaji, readings)))))


@cache
def _kakasi() -> Any:
    import pykakasi

    return pykakasi.kakasi()  # type: ignore[no-untyped-call]
