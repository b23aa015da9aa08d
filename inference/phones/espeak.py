"""eSpeak NG's library, which pronounces text in a hundred languages and can say it aloud."""

import contextlib
import ctypes
import re
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ...errors import LipwrightError

SAMPLE_RATE = 22_050

_SYNCHRONOUS, _DO_NOT_EXIT, _UTF8, _BY_CHARACTER = 2, 0x8000, 1, 1
_IPA_WITH_SPACES = 0x02 | ord(" ") << 8
_RATE = 1
_LONGEST_PATH = 120
"""eSpeak NG keeps its folder and a file's name in 160 bytes, and on Windows only ASCII is safe."""
_CHANGE_OF_LANGUAGE = re.compile(r"\([^)]*\)")
_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
_lock = threading.Lock()


class _Library:
    def __init__(self) -> None:
        import espeakng_loader

        self.dll = ctypes.CDLL(espeakng_loader.get_library_path())
        self.dll.espeak_TextToPhonemes.restype = ctypes.c_char_p
        self.data = Path(espeakng_loader.get_data_path())
        self.is_far = len(str(self.data)) > _LONGEST_PATH or not str(self.data).isascii()
        self.voice = ""
        folder = self.data.name if self.is_far else str(self.data)
        with self.within_reach():
            self.dll.espeak_Initialize(_SYNCHRONOUS, 0, folder.encode(), _DO_NOT_EXIT)

    def within_reach(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.chdir(self.data.parent) if self.is_far else contextlib.nullcontext()


_library = cache(_Library)


@contextlib.contextmanager
def _using(voice: str) -> Iterator[_Library]:
    """The library has one voice at a time, for the whole process."""
    with _lock, (library := _library()).within_reach():
        if library.voice != voice:
            library.voice = ""
            if library.dll.espeak_SetVoiceByName(voice.encode()):
                raise LipwrightError(f"eSpeak NG has no voice {voice}. Install Lipwright again.")
            library.voice = voice
        yield library


def phonemes(text: str, voice: str) -> list[str]:
    """The text's phonemes in the International Phonetic Alphabet, with their marks."""
    buffer = ctypes.create_string_buffer(text.encode())
    position = ctypes.c_void_p(ctypes.addressof(buffer))
    clauses = []
    with _using(voice) as library:
        while position.value:
            clauses.append(
                library.dll.espeak_TextToPhonemes(ctypes.byref(position), _UTF8, _IPA_WITH_SPACES)
                or b""
            )
    return _CHANGE_OF_LANGUAGE.sub(" ", b" ".join(clauses).decode(errors="ignore")).split()


def say(text: str, voice: str, words_per_minute: int) -> bytes:
    """The text as 16-bit samples at SAMPLE_RATE."""
    pieces = []

    def keep(samples: int, count: int, _events: int) -> int:
        pieces.append(ctypes.string_at(samples, 2 * count) if count > 0 else b"")
        return 0

    callback, encoded = _Callback(keep), text.encode(errors="ignore")
    with _using(voice) as library:
        library.dll.espeak_SetSynthCallback(callback)
        library.dll.espeak_SetParameter(_RATE, words_per_minute, 0)
        size = ctypes.c_size_t(len(encoded) + 1)
        library.dll.espeak_Synth(encoded, size, 0, _BY_CHARACTER, 0, _UTF8, None, None)
    return b"".join(pieces)
