"""What a script says in parentheses or brackets: a sound to make, a manner, or neither."""

import re
from functools import lru_cache

NOTE = re.compile(r"\[[^\[\]]{0,300}\]|[(\uff08][^()\uff08\uff09]{0,300}[)\uff09]")
_EVENTS = {
    "laugh": "laugh|chuckl|giggl|cackl|snicker|snigger|guffaw|titter|chortl"
    "|rires?$|rit$|risas?$|risos$|r[ií]e$|ride$|lach[te]|сме[хёея]|śmie|gül|tertawa|笑|웃",
    "scream": "scream|shriek|screech|squeal|roar|howl|grit[ao]|crie$|schrei|крич|叫",
    "effort": "grunt|groan|strain|efforts?$|moan|heav(es|ing)|growl",
    "gasp": "gasp|inhal|pant(s|ing)$",
    "sigh": "sigh(?!t)|exhal|suspir|soupir|seufz|sospir|вздых|вздох|ため息|叹|한숨",
    "cry": "cr(y|ies|ying)$|sob(s|bing)?$|weep|whimper|wail|sniffl"
    "|llor[ao]|pleure|weint|плач|泣|哭",
    "cough": "cough|throat|sneez|chok(es|ing)$|tose$|tousse|hust(et|en)|кашл|咳",
    "hum": "hum(s|ming)?$",
}
"""How the words for each vocal event begin."""
_NOT_MADE = re.compile(r"\b(no|not|never|without|almost|nearly|if|back|about|all)\b")
_OTHER_SOUND = re.compile(
    r"\b(music|song|theme|track|score|melody|applause|audience|crowd|people|chatter|distance|sfx"
    r"|thunder|wind|rain|storm|waves|fire|explosion|gunshot|gunfire|siren|alarm|bell|engine|tires"
    r"|door|glass|footsteps|static|dog|cat|bird|horse|wolf|wolves|animal|baby|children)s?\b"
)
_ABOUT_THE_SPEAKER = re.compile(r"\b(like|as|to|at|over|of|about|by|for|with|through|across)\b")
_LONGEST_EVENT_WORDS = 6
_SILENT = re.compile(
    r"((a|another|long|short|brief) )*(beat|pause|silence|then)|cont('?d|inued|inuing)|more"
    r"|v\.?o\.?|o\.?[sc]\.?|off.?screen|voice.?over"
)


def meaning(note: str, has_words_after: bool) -> tuple[list[str], str]:
    """The vocal events that a note asks for, and what is left of it as a direction.

    "(laughs)" is a sound. "(laughing)" before some words is how they are said.
    """
    text = " ".join(note[1:-1].replace("\u2019", "'").split())
    events, rest = list[str](), list[str]()
    for clause in filter(None, map(str.strip, re.split(r"[,;]|\b(?:and )?then\b", text))):
        if _SILENT.fullmatch(clause.lower()) or _is_caption(clause.lower()):
            continue
        words = re.findall(r"[\w']+", clause.lower())
        may_be_sound = len(words) <= _LONGEST_EVENT_WORDS and not _NOT_MADE.search(clause.lower())
        is_manner = note[0] != "[" and has_words_after
        sounds = [w for w in words if event_of(w) and not (is_manner and w.endswith("ing"))]
        if sounds and may_be_sound:
            events += dict.fromkeys(map(event_of, sounds))
            # Only "(laughs nervously)" goes on into the words. "(clears her throat)" does not.
            rest += [word for word in words if word.endswith("ly") and has_words_after]
        else:
            rest.append(clause)
    return events, ", ".join(rest)


def _is_caption(clause: str) -> bool:
    """Subtitles name other sounds: "tense music" and "dog growls", but not "as if to a dog"."""
    source = _OTHER_SOUND.search(clause)
    return bool(source and not _ABOUT_THE_SPEAKER.search(clause, 0, source.start()))


def event_of(word: str) -> str:
    return next((name for name, starts in _EVENTS.items() if re.match(starts, word.lower())), "")


@lru_cache(maxsize=4)
def directions_in(script: str) -> list[tuple[re.Match[str], str]]:
    """Each parenthesis that gives a direction, with that direction."""
    notes = (note for note in NOTE.finditer(script) if note[0][0] != "[")
    return [(note, text) for note in notes if (text := meaning(note[0], True)[1])]
