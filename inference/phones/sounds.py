"""Other languages' sounds as the nearest of our phones, judged first by what the lips do."""

# ruff: noqa: RUF001

import re
import unicodedata
from functools import cache
from itertools import groupby

Pronunciation = tuple[str, ...]


def _table(rows: str) -> dict[str, Pronunciation]:
    """Read a table from rows such as `ts ʦ = T S`, which semicolons or new lines part."""
    pairs = [row.split("=") for row in re.split("[;\n]", rows) if row.strip()]
    return {sound: tuple(phones.split()) for sounds, phones in pairs for sound in sounds.split()}


_IPA = _table("""
    a ɑ ɶ = AA; æ = AE; ə ʌ ɐ ɤ ɘ = AH; ɔ ɒ = AO; e ɛ = EH; ɜ ɚ ɝ = ER; i = IY; ɪ ɨ ᵻ ɯ = IH
    o = OW; ʊ ø œ ɵ ʏ ɞ = UH; u y ʉ = UW
    aɪ ai = AY; aʊ au ɑu ɐʊ ʌʊ = AW; eɪ ei ɛɪ eː = EY; oʊ ou əʊ = OW; ɔɪ oɪ ɔø ɔy = OY
    p = P; b ɓ β = B; m ɱ = M; f ɸ = F; v ʋ = V; w ʍ ɥ = W
    t ʈ = T; d ɖ ɗ = D; n ɳ ɴ = N; ɲ = N Y; ŋ = NG; k q c = K; ɡ g ɢ ɣ ɟ ɰ = G
    s = S; z = Z; ʃ ʂ ɕ ɧ = SH; ʒ ʐ ʑ = ZH; θ = TH; ð = DH; tʃ tɕ ʈʂ = CH; dʒ dʑ ɖʐ = JH
    h ɦ x χ ç ħ = HH; l ɫ ɭ ɬ ɮ = L; ʎ = L Y; r ɾ ɹ ɻ ɽ ɺ ʁ ʀ = R; j ʝ = Y
""")
_INDIC = _table("c = CH; ɟ = JH")
_IN_LANGUAGE = {
    **dict.fromkeys(["bn", "gu", "hi", "kn", "ml", "mr", "ne", "pa", "te", "ur"], _INDIC),
    "cs": _table("c = T; ɟ = D"),
    "de": _table("ɜ = AH"),
    "ko": _table("ɐ = AA"),
    "ru": _table("y = IH"),
    "sv": _table("sx = SH"),
    "vi": _table("y = IH; ɜ ="),
}
"""Where eSpeak NG gives a letter another meaning. In Vietnamese its ɜ is a tone."""
_OTHERWISE = _table("β = V; ʋ = W; ʁ = HH; ɾ = D")
"""What these may be heard as instead. The lips of a Spanish β, for one, need not meet."""

_PINYIN = _table("""
    b = B; p = P; m = M; f = F; d = D; t = T; n = N; l = L; g = G; k = K; h = HH
    j zh = JH; q ch = CH; x sh = SH; r = R; z = D Z; c = T S; s = S
    a = AA; o uo = W AO; e = AH; ê = EH; er = ER; ai = AY; ei = EY; ao = AW; ou = OW
    an = AE N; en = AH N; ang = AA NG; eng = AH NG; ong = UH NG
    i = IY; ia = Y AA; ie = Y EH; iao = Y AW; iou = Y OW; io = Y AO; ian = Y EH N; in = IY N
    iang = Y AA NG; ing = IY NG; iong = Y UH NG
    u v = UW; ua = W AA; uai = W AY; uei = W EY; uan = W AA N; uen = W AH N; uang = W AA NG
    ueng = W AH NG; ve = W EH; van = W EH N; vn = UW N
""")
_BUZZING_INITIALS = ("zh", "ch", "sh", "r", "z", "c", "s")
_ROMAJI = _table("""
    a aa = AA; i ii = IY; u uu = UH; e ee ei = EY; o oo ou = OW; wo = OW
    k = K; g = G; s = S; sh = SH; z = Z; j = JH; t = T; ch tch = CH; ts = T S; d = D; n = N
    h f = HH; b = B; p = P; m = M; y = Y; r = R; w = W; v = B
""")
"""The Japanese f is blown between the lips, and its v is a b."""


def from_ipa(phonemes: list[str], language: str) -> tuple[Pronunciation, ...]:
    """The usual pronunciation, and another if one of the sounds lies between two phones."""
    ways = (
        _without_repeats([p for each in phonemes for p in _phones_of(each, language, otherwise)])
        for otherwise in (False, True)
    )
    return tuple(dict.fromkeys(way for way in ways if way))


@cache
def _phones_of(phoneme: str, language: str, otherwise: bool) -> Pronunciation:
    table = _IPA | (_OTHERWISE if otherwise else {}) | _IN_LANGUAGE.get(language, {})
    letters = unicodedata.normalize("NFD", phoneme.replace("ç", "x"))
    return _spell("".join(c for c in letters if not unicodedata.combining(c)), table)


def from_pinyin(initial: str, final: str) -> Pronunciation:
    if final == "i" and initial in _BUZZING_INITIALS:
        return (*_PINYIN[initial], "IH")
    return (*_PINYIN.get(initial, ()), *_PINYIN.get(final, ()))


def from_romaji(romaji: str) -> Pronunciation:
    """The phones of a word in Hepburn's spelling.

    An n takes the lips of a b, p or m that follows it.
    """
    return _without_repeats(list(_spell(re.sub("n(?=[bpm])", "m", romaji), _ROMAJI)))


def _spell(letters: str, table: dict[str, Pronunciation]) -> Pronunciation:
    """The longest sounds first. Marks of stress, length and tone are passed over."""
    sounds = re.findall("|".join(sorted(table, key=len, reverse=True)), letters)
    return tuple(phone for sound in sounds for phone in table[sound])


def _without_repeats(phones: list[str]) -> Pronunciation:
    """A double consonant is one long one."""
    return tuple(phone for phone, _ in groupby(phones))
