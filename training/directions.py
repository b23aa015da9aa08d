"""The text tower, trained against the space of manners with a contrastive loss, as CLIP is.

    python -m lipwright.training.directions WORDNET_FOLDER OUT.npz

A description and its manner's values are a true pair. Every other manner, and every other
description in the batch, is a negative. Two descriptions in one clause ask for both manners.
"""

import argparse
import itertools
import re
import tomllib
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..motion import text_tower
from ..motion.manners import combined
from ..motion.text_tower import rows_of
from ..options.manners import FACTORS, NEUTRAL
from .cache import Array, Cache
from .word_vectors import actions, distil

Descriptions = dict[str, list[str]]

_WIDTH, _HIDDEN, _SHARPNESS = 64, 128, 9.0
_STEPS, _BATCH, _LONGEST = 1200, 192, 8
_NOTHING_SHARE, _PAIR_SHARE, _FILLER_SHARE = 0.26, 0.2, 0.25
_BUSINESS_SHARE, _ANY_WORDS_SHARE = 0.25, 0.4
"""Of the examples that ask for nothing. The rest are written ones."""
_DROPOUT, _DECAY = 0.7, 0.3
_FILLER_QUANTILE = 0.35
"""The share of the vocabulary, least like any manner, that is taught as asking for nothing."""
_SENSE_SHARPNESS, _SENSE_RANK_COST = 6.0, 0.3


def read_descriptions() -> tuple[Descriptions, Array]:
    """The descriptions by manner, and each manner's vector. `nothing` comes first."""
    tables = tomllib.loads(Path(__file__).with_name("descriptions.toml").read_text("utf-8"))
    tables = {"nothing": tables["nothing"]} | tables
    vectors = np.array([[*(NEUTRAL | table["values"]).values()] for table in tables.values()])
    vectors[:, -len(FACTORS) :] = np.log(vectors[:, -len(FACTORS) :])
    texts = {name: [*map(str.strip, table["words"].split(","))] for name, table in tables.items()}
    return texts, vectors.astype(np.float32)


class Towers(nn.Module):
    def __init__(self, features: Tensor) -> None:
        """`features` are each word's. The row after the last is padding."""
        super().__init__()
        self.features = functional.pad(features, (0, 0, 0, 1))
        self.project = nn.Linear(features.shape[1], _WIDTH, bias=False)
        self.into, self.out_of = nn.Linear(_WIDTH, _HIDDEN), nn.Linear(_HIDDEN, _WIDTH, bias=False)
        self.manner = nn.Sequential(
            nn.Linear(len(NEUTRAL) + 1, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, _WIDTH)
        )

    def text(self, rows: Tensor, own: Tensor) -> Tensor:
        """`own` is what each described word has learned for itself, beyond its features."""
        summed = functional.embedding_bag(rows, self.features, mode="sum")
        pooled = self.project(functional.dropout(summed, _DROPOUT, self.training)) + own
        return functional.normalize(pooled + self.out_of(self.into(pooled).relu()), dim=1)

    def manners(self, vectors: Tensor) -> Tensor:
        is_nothing = (torch.arange(len(vectors)) == 0)[:, None]
        embedded = self.manner(3 * torch.cat([vectors, is_nothing], dim=1))
        return _SHARPNESS * functional.normalize(embedded, dim=1)


def train(
    teacher: Mapping[str, Array],
    descriptions: Descriptions,
    vectors: Array,
    verbs: list[str],
    seed: int = 0,
) -> dict[str, Array]:
    """One of the `verbs` with a thing, as in "lifting the veil", is stage business: no manner."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    vocabulary = {str(word): row for row, word in enumerate(teacher["words"])}
    examples = [
        [rows for text in texts if (rows := rows_of(text, vocabulary))]
        for texts in descriptions.values()
    ]
    features, nearness = _features(teacher, examples[1:])
    is_thing = teacher["senses_of"][:, 0] < 0
    limits = np.quantile(nearness, _FILLER_QUANTILE), np.quantile(nearness[is_thing], 0.9)
    fillers = np.flatnonzero(nearness < np.where(is_thing, max(limits), limits[0]))
    things = fillers[is_thing[fillers]]
    forms = (form for verb in verbs for form in (verb, f"{verb.removesuffix('e')}ing"))
    telling = {rows[0] for each in examples[1:] for rows in each if len(rows) == 1}
    doings = sorted({row for form in forms for row in rows_of(form, vocabulary)} - telling)
    doings = [row for row in doings if not is_thing[row]]
    pairs = list(itertools.combinations(np.flatnonzero(vectors.any(axis=1)), 2))
    manners = np.vstack([vectors, *(combined(vectors[list(pair)]) for pair in pairs)])
    singles = np.sqrt([len(each) for each in examples[1:]])
    singles *= (1 - _NOTHING_SHARE - _PAIR_SHARE) / singles.sum()
    shares = np.r_[_NOTHING_SHARE, singles, np.full(len(pairs), _PAIR_SHARE / len(pairs))]
    priors = torch.tensor(np.log(shares), dtype=torch.float32)

    def example(manner: int) -> list[int]:
        parts = pairs[manner - len(vectors)] if manner >= len(vectors) else [manner]
        rows = [row for n in parts for row in examples[n][random.integers(len(examples[n]))]]
        if manner == 0 and (chance := random.random()) < _BUSINESS_SHARE:
            rows = [random.choice(doings), random.choice(things)]
        elif manner == 0 and chance < _BUSINESS_SHARE + _ANY_WORDS_SHARE:
            rows = random.choice(fillers, random.integers(1, 3)).tolist()
        elif random.random() < _FILLER_SHARE:
            rows += examples[0][random.integers(len(examples[0]))]
        return (rows + [len(vocabulary)] * _LONGEST)[:_LONGEST]

    described = torch.tensor(sorted({row for each in examples for rows in each for row in rows}))
    places = torch.zeros(len(vocabulary) + 1, dtype=torch.long)
    places[described] = torch.arange(len(described)) + 1
    towers = Towers(torch.from_numpy(features))
    own = nn.Parameter(torch.zeros(len(described) + 1, _WIDTH))
    optimiser = torch.optim.AdamW([*towers.parameters(), own], 6e-3, weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=_STEPS)
    for _ in range(_STEPS):
        wanted = torch.from_numpy(random.choice(len(manners), _BATCH, p=shares))
        batch = torch.tensor([example(manner) for manner in wanted.tolist()])
        # Half of the time a word must do without, as one that was never described has to.
        kept = places[batch] * (torch.rand(_BATCH, 1) < 0.5)
        texts = towers.text(batch, functional.embedding_bag(kept, own, mode="sum", padding_idx=0))
        logits = texts @ towers.manners(torch.from_numpy(manners)).T
        is_pair = (wanted[:, None] == wanted).float()
        loss = functional.cross_entropy(logits + priors, wanted)
        loss += functional.cross_entropy(logits[:, wanted].T, is_pair / is_pair.sum(1, True)) / 2
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    with torch.no_grad():
        table = (towers.project(towers.features) + own[places])[:-1]
        scales = table.abs().amax(dim=1) / 127
        tensors = {
            "vectors": (table / scales[:, None]).round().to(torch.int8),
            "scales": scales,
            "into": towers.into.weight.T,
            "bias": towers.into.bias,
            "out_of": towers.out_of.weight.T,
            "embedded_manners": towers.manners(torch.from_numpy(manners)),
            "priors": priors,
        }
    return {name: tensor.detach().numpy() for name, tensor in tensors.items()} | {
        "manners": manners,
        "words": np.frombuffer(" ".join(vocabulary).encode(), np.uint8),
        "version": np.array(text_tower.FORMAT_VERSION),
    }


def _features(teacher: Mapping[str, Array], examples: list[list[list[int]]]) -> tuple[Array, Array]:
    """Each word in use, beside those of its senses that are most like a manner; and how like.

    In a direction, "livid" is not a colour.
    """
    uses, senses = (_unit(each - each.mean(axis=0)) for each in _floats(teacher, "uses", "senses"))
    senses_of = np.asarray(teacher["senses_of"])
    ranks = np.where(senses_of < 0, -np.inf, -_SENSE_RANK_COST * np.arange(senses_of.shape[1]))
    words = [[rows[0] for rows in each if len(rows) == 1] or each[0] for each in examples]
    likeness = np.zeros(len(senses))
    for _ in range(3):
        shares = np.exp(ranks + _SENSE_SHARPNESS * likeness[senses_of]).astype(np.float32)
        parts = (s[:, None] * senses[n] for s, n in zip(shares.T, senses_of.T, strict=True))
        defined = _unit(np.asarray(sum(parts)))
        centres = _unit(np.array([defined[rows].mean(axis=0) for rows in words]))
        likeness = (senses @ centres.T).max(axis=1)
    features = np.hstack([uses, defined])
    centres = _unit(np.array([features[rows].mean(axis=0) for rows in words]))
    return features, (_unit(features) @ centres.T).max(axis=1)


def _floats(arrays: Mapping[str, Array], *names: str) -> list[Array]:
    return [np.asarray(arrays[name], np.float32) for name in names]


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the text tower that reads directions.")
    parser.add_argument("wordnet", type=Path, help="WordNet 3.0's folder, which holds data.adj")
    parser.add_argument("out", type=Path)
    parser.add_argument("--cache", type=Path, metavar="DIR")
    options = parser.parse_args()
    descriptions, vectors = read_descriptions()
    text = " ".join(itertools.chain(*descriptions.values())).lower()
    # An ending such as -ly is taken off when a word is looked up, so those need no vector.
    words = {word for word in re.findall("[a-z]{3,}", text) if not word.endswith(("ly", "s"))}
    words |= set(re.findall(r"[a-z]+(?:ss|ous)\b", text))
    name = f"word_vectors-{zlib.crc32(' '.join(sorted(words)).encode()):08x}"
    teacher = Cache.at(options.cache).arrays(name, lambda: distil(options.wordnet, words))
    tower = train(teacher, descriptions, vectors, actions(options.wordnet))
    np.savez_compressed(options.out, **tower)


if __name__ == "__main__":
    main()
