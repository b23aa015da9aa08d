import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.inference.phones.script import read_script
from lipwright.inference.phones.writing import languages_of
from lipwright.motion.phones import BILABIALS, PHONES
from lipwright.options.languages import LANGUAGES


def said_as(written, spoken):
    (word,) = read_script(written)
    return sum((each.pronunciations[0] for each in read_script(spoken)), ()) in word.pronunciations


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("42", "forty two"),
        ("1984", "nineteen eighty four"),
        ("1,200", "one thousand two hundred"),
        ("007", "oh oh seven"),
        ("3rd", "third"),
        ("3.5", "three point five"),
        ("10:30", "ten thirty"),
        ("$5", "five dollars"),
        ("$1", "one dollar"),
        ("80s", "eighties"),
        ("20%", "twenty percent"),
        ("&", "and"),
        ("Mr.", "mister"),
        ("CAFÉ", "cafe"),
        ("don\u2019t", "don't"),
    ],
)
def test_what_is_written_is_read_as_it_is_spoken(written, spoken):
    assert said_as(written, spoken)


def test_punctuation_and_stage_directions_are_not_words():
    words = read_script("\ufeff[sighs] \u201cWell\u2014well-known, 'eh'...?\u201d\r\n")
    assert [word.text for word in words] == ["Well", "well", "known", "eh"]


def test_an_unknown_name_is_kept_with_its_sounds_left_open():
    assert [(word.text, word.pronunciations) for word in read_script("Zyrrakhel")] == [
        ("Zyrrakhel", ())
    ]


@given(st.text() | st.text("0123456789.,:$%sth ٣²"))
def test_any_text_gives_only_phones_that_the_model_knows(text):
    phones = {phone for word in read_script(text) for way in word.pronunciations for phone in way}
    assert phones <= set(PHONES)


@pytest.mark.parametrize(
    ("language", "text", "lips"),
    [
        ("es", "También compré un mapa para el niño", "MBMPMPP"),
        ("fr", "Beaucoup de temps et la pomme", "BPM"),
        ("de", "Das Pferd ist nicht im Zimmer", "PMM"),
        ("it", "Il bambino non mangia la pasta", "BMBMP"),
        ("pt", "Você não comeu o pão", "MP"),
        ("ru", "Мама была в парке", "MMBP"),
        ("pl", "Mój brat nie pije", "MBP"),
        ("tr", "Bu kitap çok pahalı", "BPP"),  # noqa: RUF001
        ("id", "Saya tidak mau pergi ke pasar", "MPP"),
        ("hi", "मेरा नाम बहुत लंबा है", "MMBMB"),
        ("ja", "新聞とパンを食べます", "MBPBM"),
        ("zh", "我们不怕", "MBP"),
        ("ko", "엄마 바다", "MP"),
    ],
)
def test_a_language_is_told_from_its_writing_and_read_with_its_closures(language, text, lips):
    assert languages_of(text)[0] == language
    phones = [phone for word in read_script(text, language) for phone in word.pronunciations[0]]
    assert "".join(phone for phone in phones if phone in BILABIALS) == lips


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_reads_odd_text_as_phones_that_the_model_knows(language):
    words = read_script("Ab1 x\0y 12:30 ß я ि ー 㐀々 한 ب 🙂 [[h@l'oU]] " + "a" * 999, language)
    phones = {phone for word in words for way in word.pronunciations for phone in way}
    assert phones
    assert phones <= set(PHONES)
