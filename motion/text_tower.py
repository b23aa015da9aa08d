"""The text tower: a few words to the manner that they ask for. It is small enough for numpy.

`training/directions.py` trains it against a second tower, which embeds a manner's values. The
manners are stored already embedded, and the first of them stands for words that ask for nothing.
A manner is a vector of `options.manners`' amounts, and then the logarithms of its factors.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ..errors import refuse_newer
from .archives import read_shipped
from .performance import Floats

FORMAT_VERSION = 1
PATH = Path(__file__).parents[1] / "weights" / "directions.npz"

_UNTELLING = set(
    """the and but her his him she they them their its you your was were are has had have been
    being like with from that this for into who one all each some can could would""".split()
)
_ENDINGS = (
    *(("ies", "y"), ("ily", "y"), ("ier", "y"), ("ied", "y"), ("iness", "y"), ("ically", "ic")),
    *(("s", ""), ("es", ""), ("ly", ""), ("ly", "le"), ("ness", ""), ("ish", ""), ("ish", "e")),
    *((ending, stem) for ending in ("ing", "ed", "er") for stem in ("e", "")),
)
_NOTHING_LIMIT = 0.6
_RIVAL_SHARE = 0.25
"""Manners that are at least this likely, beside the likeliest, are mixed in."""


def rows_of(text: str, vocabulary: Mapping[str, int]) -> list[int]:
    """The rows of the words that it knows. "Grumpily" is known by "grumpy"."""
    rows = []
    for word in re.findall(r"[^\W\d_]+", text.lower()):
        stems = [word.removesuffix(end) + new for end, new in _ENDINGS if word.endswith(end)]
        undoubled = [stem[:-1] for stem in stems if stem[-1:] == stem[-2:-1]]
        known = [each for each in (word, *stems, *undoubled) if each in vocabulary]
        rows += [vocabulary[each] for each in known[:1] if word not in _UNTELLING]
    return rows


@dataclass(frozen=True, eq=False)
class TextTower:
    vocabulary: dict[str, int]
    arrays: dict[str, Floats]

    def likelihoods(self, text: str) -> Floats | None:
        """The likelihood of each stored manner, or None if no word is known."""
        if not (rows := rows_of(text, self.vocabulary)):
            return None
        a = self.arrays
        pooled = (a["vectors"][rows] * a["scales"][rows, None]).sum(axis=0)
        embedded = pooled + (pooled @ a["into"] + a["bias"]).clip(0) @ a["out_of"]
        logits = a["embedded_manners"] @ (embedded / np.linalg.norm(embedded)) + a["priors"]
        likelihoods = np.exp(logits - logits.max())
        return likelihoods / likelihoods.sum()

    def manner(self, text: str) -> Floats | None:
        """The manner that the words ask for, or None."""
        likelihoods = self.likelihoods(text)
        if likelihoods is None or likelihoods[0] > _NOTHING_LIMIT:
            return None
        shares = likelihoods[1:] * (likelihoods[1:] >= _RIVAL_SHARE * likelihoods[1:].max())
        return shares @ self.arrays["manners"][1:] / shares.sum()


@cache
def load(path: Path = PATH) -> TextTower:
    arrays = read_shipped(path)
    refuse_newer(path, int(arrays.pop("version")), FORMAT_VERSION)
    words = arrays.pop("words").tobytes().decode().split()
    return TextTower({word: row for row, word in enumerate(words)}, arrays)
