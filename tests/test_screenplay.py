"""Scripts as people have them: files, subtitles, names and notes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipwright.errors import LipwrightError
from lipwright.inference.phones.subtitles import passages_of
from lipwright.screenplay.casting import cast
from lipwright.screenplay.files import MOST_CHARACTERS, script_beside, script_from
from lipwright.screenplay.notes import meaning
from lipwright.screenplay.passages import share_out

DIALOGUES = {
    "names": "ADA: (softly) Come here.\nBOB (O.S.): No, I\nwill not.",
    "one line": "ADA: (softly) Come here. BOB (O.S.): No, I will not.",
    "one line in small letters": "Ada: Come here. Bob: No, I will not.",
    "markdown": "**Ada:** Come here.\n\n**Bob**: No, I will not.",
    "rich text": "<b>Ada:</b> Come <color=red>here</color>.\nBob: No, I will not.",
    "name over speech": "Ada:\nCome here.\n\nBob:\n\nNo, I will not.",
    "full width": "ADA\uff1a\uff08softly\uff09Come here.\r\nBOB\uff1aNo, I will not.",
    "screenplay": "FADE IN:\n\nINT. HALL - DAY\n\nAda waits.\n\n\t\tADA (CONT'D)\n\t(softly)\n"
    "\tCome here.\n\nHe turns.\n\nBOB\nNo, I\nwill not.\n\nCUT TO:",
    "copied from a PDF": "INT. HALL - DAY\nAda waits.\nADA\n(softly)\nCome here.\nBOB\n"
    "No, I\nwill not.",
    "double-spaced": "ADA\n\n(softly)\n\nCome here.\n\nHe turns.\n\nBOB\n\nNo, I will not.",
    "fountain": "Title: Hall\n\nADA\nCome here. [[or there]]\n\nBOB ^\nNo, I will not. /* Go. */",
    "small letters over speech": "Ada\nCome here.\n\nBob\nNo, I will not.",
    "play": "ADA. Come here.\nBOB (aside). No, I will not.",
    "dash after name": "ADA - Come here.\nBOB \u2013 No, I will not.",
    "copied from a sheet": "1\tAda\tCome here.\n2\tBob\tNo, I will not.",
    "numbered": "1. ADA [softly]: Come here.\n2. BOB, angrily: No, I will not.",
    "corner brackets": "Ada「Come here.」\nBob「No, I will not.」",
    "names in brackets": "[Ada] Come here.\n[Bob, angrily] No, I will not.",
    "transcript": "[00:00:01] Ada: Come here.\n[00:00:03] Bob: No, I will not.",
    "times after names": "Ada  0:01\nCome here.\n\nBob  0:03\nNo, I will not.",
    "srt by hand": "1\n0:01 -> 0:02\nADA: Come here.\n2\n00:00:03:000 --> 00:00:04.0\n"
    "BOB: No, I will not.",
    "sbv": "0:00:01.000,0:00:02.000\n[Ada] Come here.\n\n0:00:03.000,0:00:04.000\n"
    ">> BOB: No, I will not.",
    "whisper": "[00:01.000 --> 00:02.000]  ADA: Come here.\r[00:03.000 --> 00:04.000]  BOB: No, I "
    "will not.",
    "srt": "\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<i>ADA: Come here.</i>\r\n\r\n"
    '2\r\n00:00:03,000 --> 00:00:04,000\r\n<font color="red">BOB: No, I\r\nwill not.</font>\r\n',
    "dashes": "1\n00:00:01,000 --> 00:00:04,000\n- ADA: Come here.\n- BOB: No, I will not.",
    "vtt": "WEBVTT\n\nNOTE a comment\n\nfirst\n00:01.000 --> 00:02.000 align:start\n"
    "<v Ada>Come <00:01.500>here.\n\nNOTE another\n\nsecond cue\n00:03.000 --> 00:04.000\n"
    "<v.loud Bob>No&#44; I will not.</v>",
    "ass": "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Dialogue: 0,0:00:03.00,0:00:04.00,Default,Bob,0,0,0,,No, I\\Nwill not.\n"
    "Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,Check this\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,Default,Ada,0,0,0,,{\\i1}Come here.\n",
}


@pytest.mark.parametrize("form", DIALOGUES)
def test_every_form_gives_the_same_speakers_and_words(form):
    found = [(p.speaker.title(), " ".join(p.spoken.split())) for p in passages_of(DIALOGUES[form])]
    assert found == [("Ada", "Come here."), ("Bob", "No, I will not.")]


@pytest.mark.parametrize("form", ["srt", "vtt", "ass", "srt by hand", "sbv", "whisper"])
def test_subtitles_keep_their_times_from_where_the_sound_starts(form):
    assert [each.seconds for each in passages_of(DIALOGUES[form], 0.5)] == [(0.5, 1.5), (2.5, 3.5)]


@pytest.mark.parametrize(
    "text",
    [
        "He said: come here.",
        "Meet me at 10:30.",
        "Come at 10:30\nLeave at 11:45",
        "NO!\nI mean it.",
        "OK. Come here.\nNO. Stay there.",
        "MR. Brown is here.\nDR. Green is not.",
        "[Whispering] Come here.\n[Laughs] No.",
    ],
)
def test_not_every_colon_or_capital_is_a_name(text):
    assert [(each.speaker, each.text.split()) for each in passages_of(text)] == [("", text.split())]


@pytest.mark.parametrize("name", ["McCOY", "BOB JR.", "MAN #2", "THE OLD NIGHT WATCHMAN", "太郎"])
def test_no_speech_of_a_screenplay_is_lost_for_its_name(name):
    cue = name if name.isascii() else f"@{name}"
    passages = passages_of(f"INT. HALL\n\nADA\nCome here.\n\n{cue}\nNo.")
    assert [(each.speaker, each.text) for each in passages] == [
        ("ADA", "Come here."),
        (name, "No."),
    ]


def test_among_names_one_in_small_letters_is_a_name_too():
    passages = passages_of("ADA: Come here.\nAda's mother: No.\nBOB: Why?\nShe said: never.")
    assert [each.speaker for each in passages] == ["ADA", "Ada's mother", "BOB"]


@pytest.mark.parametrize(
    ("note", "events", "direction"),
    [
        ("[laughs]", ["laugh"], ""),
        ("[Laughing]", ["laugh"], ""),
        ("(chuckles nervously)", ["laugh"], "nervously"),
        ("(clears her throat)", ["cough"], ""),
        ("(sighs, tired)", ["sigh"], "tired"),
        ("[gasps then screams]", ["gasp", "scream"], ""),
        ("(risas)", ["laugh"], ""),
        ("(screaming)", [], "screaming"),
        ("(trying not to cry)", [], "trying not to cry"),
        ("(a long pause)", [], ""),
        ("(V.O.)", [], ""),
        ("[tense music]", [], ""),
        ("[dog growls]", [], ""),
        ("(thunder rumbling)", [], ""),
        ("(as if to a dog)", [], "as if to a dog"),
    ],
)
def test_a_note_is_a_sound_a_manner_or_neither(note, events, direction):
    assert meaning(note, has_words_after=True) == (events, direction)


@pytest.mark.parametrize(
    "name", ["line.srt", "Line 2.TXT", "./line", "//scripts/a", "C:\\scripts\\a", "takes/a.lab"]
)
def test_a_path_that_does_not_exist_is_an_error(name, tmp_path):
    with pytest.raises(LipwrightError, match="There is no script at"):
        script_from(name, tmp_path)


@pytest.mark.parametrize(
    "words", ["Yes/no.", "and/or", "See example.com", "Hello.World", "x" * 9999]
)
def test_words_stay_words(words, tmp_path):
    assert script_from(words, tmp_path) == words


def test_a_file_is_read_by_its_name_or_from_beside_the_sound(tmp_path):
    (tmp_path / "a b.srt").write_text("Hello", "utf-16")
    assert script_from('"a b.srt"', tmp_path) == script_beside(tmp_path / "a b.wav") == "Hello"


def test_a_script_past_the_limit_is_refused(tmp_path):
    (tmp_path / "long.txt").write_text(long := "a" * (MOST_CHARACTERS + 1))
    for script in (long, "long.txt"):
        with pytest.raises(LipwrightError, match="over 1,000,000 characters"):
            script_from(script, tmp_path)


def test_several_strips_get_a_speech_or_a_line_each():
    assert share_out("ADA: One\ntwo.\nBOB: (sad) Three.", 2) == [
        "ADA: One two.",
        "BOB: (sad) Three.",
    ]
    assert share_out("One.\nTwo.\n", 2) == ["One.", "Two."]
    assert share_out("One.\nTwo.", 3) is None


def test_a_name_finds_the_character_that_fits_it_best():
    characters = {
        "CH-ada.001": [],
        "Adam": [],
        "Rig": ["ZoëBody"],
        "Guard.001": [],
        "Guard.002": [],
    }
    assert cast(["ADA", "zoe", "GUARD 2", "EVE"], characters) == {
        "ADA": "CH-ada.001",
        "zoe": "Rig",
        "GUARD 2": "Guard.002",
    }
    with pytest.raises(LipwrightError, match="fits both"):
        cast(["GUARD"], characters)


@given(st.lists(st.sampled_from([*"()[]:\n-<>@* ", "ADA", "\n\n", "a", *DIALOGUES.values()])))
def test_any_text_is_read_or_clearly_refused(pieces):
    try:
        passages = passages_of("".join(pieces))
    except LipwrightError:
        return
    assert len({each.seconds is None for each in passages}) <= 1
    for passage in passages:
        assert "".join(part.note + part.text for part in passage.parts()) == passage.text
