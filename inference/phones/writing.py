"""The languages that a text may be in, judged by its letters and its commonest words."""

# ruff: noqa: RUF001

import unicodedata
from collections import Counter

from . import english
from .script import written_words

_MARKS = {
    "LATIN": {
        "en": ("", "the and of to you that is it was for with this have what not are my we be i"),
        "es": ("áéíóúüñ", "el la los las de que y en un una es por con no se del para lo su yo"),
        "fr": (
            "àâæçéèêëîïôœùûü",
            "le la les de des et est un une je vous pas que du il dans ne au",
        ),
        "de": ("äöüß", "der die das und ist ich nicht ein eine zu sie den mit es du von wir auf"),
        "it": ("àèéìòù", "il la di che e è un una non per con del della sono si le mi ho gli in"),
        "pt": ("áâãàçéêíóôõú", "o a os as de que e do da em um uma não é para com você eu no na"),
        "id": ("", "yang dan di ini itu saya tidak ke dengan untuk ada dari kamu aku akan dia"),
        "pl": ("ąćęłńóśźż", "nie się i w na z to że do jest co jak ale tak po mnie o a czy już"),
        "tr": ("çğıöşüâî", "bir ve bu da de için ne çok ben mi daha ile var gibi ama sen değil"),
        "nl": ("ëïéè", "de het een en van ik is dat niet je op te zijn met voor er we hij wat"),
        "sv": ("åäöé", "och att det är jag en som på inte för med har du till av den vi ett om"),
        "cs": ("áčďéěíňóřšťúůýž", "a se na je že to v s z do jsem ale jak by co tak pro jako není"),
        "vi": (
            "àáảãạăằắẳẵặâầấẩẫậđèéẻẽẹêềếểễệìíỉĩịòóỏõọôồốổỗộơờớởỡợùúủũụưừứửữựỳýỷỹỵ",
            "và là của không có tôi một được người này cho anh em thì đi",
        ),
        "da": ("æøå", "og at det er jeg en ikke på til af du med har den vi hvad der mig"),
        "no": ("æøå", "og å det er jeg en ikke på til av du med har den vi hva som meg"),
        "fi": ("äö", "ja on ei se että hän oli en mitä minä ole kun niin mutta tämä sinä"),
        "hu": ("áéíóöőúüű", "a az és hogy nem is egy van meg de ez csak én mi volt"),
        "ro": ("ăâîșțşţ", "și în de la nu este că un o cu să pe din ce mai sunt"),
        "hr": ("čćđšž", "i je se u na da ne sam to su za što ali od kao ti"),
        "sk": ("áäčďéíĺľňóôŕšťúýž", "a sa na je že to v s z do som ale ako by čo tak pre nie"),
        "ca": ("àçèéíïòóúü", "el la els les de que i en un una és per amb no del això"),
        "sw": ("", "na ya wa kwa ni za katika hii kama lakini sana mimi wewe yake"),
    },
    "CYRILLIC": {
        "ru": ("ыэёъи", "и в не на я что он с как это но она вы"),
        "uk": ("іїєґи", "і в не на я що він з як це але вона ви та"),
        "bg": ("ъи", "и в не на аз че да се е от за това са ще"),
    },
    "ARABIC": {
        "ar": ("ةيكأإى", "في من على أن إلى لا هذا ما عن كان"),
        "fa": ("پچژگکی", "و در به از که را این است با من"),
        "ur": ("پچژگکیٹڈڑںھہے", "کے میں کی ہے اور سے کو کا نے یہ"),
    },
    "CJK": {"zh": ("", ""), "ja": ("", "")},
    "HIRAGANA": {"ja": ("", "")},
    "HANGUL": {"ko": ("", "")},
    "GREEK": {"el": ("", "")},
    "DEVANAGARI": {"hi": ("", "")},
    "BENGALI": {"bn": ("", "")},
    "TAMIL": {"ta": ("", "")},
    "TELUGU": {"te": ("", "")},
}
"""Each language's own letters and commonest words, grouped by writing system."""
_WORDS_READ = 300
_DOUBT = 1.5
"""A language that is behind the likeliest by more than so many telling words is not tried."""


def languages_of(text: str) -> list[str]:
    """The likeliest first. There are none for a writing that cannot be read, such as Thai."""
    words = written_words(text[: 20 * _WORDS_READ].lower())[:_WORDS_READ]
    system = writing_of("".join(words))
    marks = _MARKS.get(system, {})
    telling = {letter for letters, _ in marks.values() for letter in letters}
    scores = {}
    for language, (letters, common) in marks.items():
        unusual = [telling.intersection(word) for word in words]
        scores[language] = float(sum(word in common.split() for word in words)) + sum(
            0.5 if each <= set(letters) else -1 for each in unusual if each
        )
    if system == "LATIN" and words:
        listed = sum(bool(english.pronunciations(word)) for word in words) / len(words)
        scores["en"] += min(len(words), 8) * (listed - 0.75)
    ranked = sorted(scores, key=lambda language: -scores[language])
    least = min(scores[ranked[0]] - _DOUBT, scores[ranked[0]] * 0.7) if ranked else 0
    return [language for language in ranked if scores[language] >= least]


def writing_of(text: str) -> str:
    """Unicode's name for the writing of most of it. Any kana makes Chinese letters Japanese."""
    counts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, text)).items():
        system = unicodedata.name(letter, "UNKNOWN").replace("KATAKANA", "HIRAGANA").split()[0]
        system = system.partition("-")[0]
        counts[system] += count * (3 if system in ("CJK", "HIRAGANA", "HANGUL") else 1)
    if counts["HIRAGANA"]:
        counts["HIRAGANA"] += counts.pop("CJK", 0)
    return max(+counts, key=counts.__getitem__, default="LATIN")
