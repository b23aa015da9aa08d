"""Cutting wav2vec2's layers down, with least squares to make up for what is cut.

The layers are taken in turn. Each is fitted from what the cut layers before it give, to what the
whole layers gave, so it repairs their errors too.
"""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from ...inference.networks import wav2vec2
from ...inference.networks.blocks import AttentionBlock
from ...inference.networks.encoder import Encoder
from ..cache import Array
from ..loop import Losses, Run
from .material import PASSAGE_FRAMES, Material

log = logging.getLogger(__name__)

_RIDGE = 1e-4
_DROPPED_AT_ONCE = 0.08
"""The share of the remaining feed-forward units that one step drops."""
_REPAIR_STEPS, _REPAIR_PASSAGES, _REPAIR_RATE = 160, 6, 6e-4


@torch.no_grad()
def prune(
    layers: nn.ModuleList, entries: Sequence[Tensor], sizes: Sequence[Mapping[str, int]]
) -> nn.ModuleList:
    """`entries` are batches of what the front end gives the first layer."""
    pruned, theirs, ours = nn.ModuleList(), list(entries), list(entries)
    for whole, size in zip(layers, sizes, strict=True):
        assert isinstance(whole, AttentionBlock)
        cut = AttentionBlock(wav2vec2.WIDTH, **size).to(entries[0].device)
        cut.attention_norm.load_state_dict(whole.attention_norm.state_dict())
        cut.final_norm.load_state_dict(whole.final_norm.state_dict())
        sums = _rows([each + whole.merge(_attended(whole, each)) for each in theirs])
        _cut_attention(whole, cut, ours, sums - _rows(ours))
        middle = _rows([cut.attention_norm(x + cut.merge(_attended(cut, x))) for x in ours])
        sums = whole.attention_norm(sums)
        sums += whole.contract(functional.gelu(whole.expand(sums)))
        _cut_units(whole, cut, middle, sums - middle)
        wanted = whole.final_norm(sums)
        made = cut.final_norm(middle + cut.contract(functional.gelu(cut.expand(middle))))
        lost = (made - wanted).square().mean() / wanted.var(dim=0).mean()
        log.info("Layer %d has lost %.3f of its variance", len(pruned) + 1, lost)
        theirs, ours = _batches(wanted, entries), _batches(made, entries)
        pruned.append(cut)
    return pruned


def _cut_attention(
    whole: AttentionBlock, cut: AttentionBlock, inputs: Sequence[Tensor], wanted: Tensor
) -> None:
    """Keep the heads that matter most, and in each the directions that do."""
    projections = whole.query_key_value
    # With its bias as a last column: (3, heads, head width, inputs + 1).
    matrix = torch.cat([projections.weight, projections.bias[:, None]], dim=1)
    query, key, value = matrix.unflatten(0, (3, whole.heads, -1))
    wide, narrow = query.shape[1], cut.merge.in_features // cut.heads
    asking = _moments(_rows([functional.pad(each, (0, 1), value=1) for each in inputs]))
    # What all the keys of a window share does not move the softmax.
    differing = _moments(
        _rows([functional.pad(x - x.mean(1, keepdim=True), (0, 1)) for x in inputs])
    )
    asked, offered = _root(query @ asking @ query.mT), _root(key @ differing @ key.mT)
    left, strengths, right = torch.linalg.svd(asked @ offered)
    shares = strengths[:, :narrow, None].sqrt() * (narrow / wide) ** 0.25
    query = shares * left.mT[:, :narrow] @ torch.linalg.solve(asked, query)
    key = shares * right[:, :narrow] @ torch.linalg.solve(offered, key)

    def attended(*parts: Tensor) -> Tensor:
        stacked, widths = (
            torch.cat([x.flatten(0, 1) for x in parts]),
            [x[..., 0].numel() for x in parts],
        )
        projected = (functional.linear(x, stacked[:, :-1], stacked[:, -1]) for x in inputs)
        split = (each.split(widths, dim=2) for each in projected)
        return _rows([_attend(q, k, v, len(parts[0])) for q, k, v in split])

    outputs = attended(query, key, value)
    gram, cross = _normal_equations(outputs, wanted * whole.attention_norm.weight)
    heads = _most_useful(gram, cross, cut.heads, wide)
    kept = (heads[:, None] * wide + torch.arange(wide, device=heads.device)).flatten()
    gram = gram[kept][:, kept]
    merging = torch.linalg.solve(gram, cross[kept]).unflatten(0, (-1, wide))
    spread = _root(
        torch.stack([gram[at : at + wide, at : at + wide] for at in range(0, len(gram), wide)])
    )
    directions = torch.linalg.svd(spread @ merging, full_matrices=False).U[..., :narrow]
    narrowing = torch.linalg.solve(spread, directions).mT
    narrowing /= narrowing.norm(dim=2, keepdim=True)
    matrix = torch.cat([query[heads], key[heads], narrowing @ value[heads]]).flatten(0, 1)
    cut.query_key_value.load_state_dict({"weight": matrix[:, :-1], "bias": matrix[:, -1]})
    narrowed = torch.einsum("nhw,hvw->nhv", outputs[:, kept].unflatten(1, (-1, wide)), narrowing)
    fit_linear(cut.merge, narrowed.flatten(1), wanted)


def _cut_units(whole: AttentionBlock, cut: AttentionBlock, inputs: Tensor, wanted: Tensor) -> None:
    units = functional.gelu(whole.expand(inputs))
    gram, cross = _normal_equations(units, wanted * whole.final_norm.weight)
    kept = _most_useful(gram, cross, cut.expand.out_features, 1)
    cut.expand.load_state_dict({name: x[kept] for name, x in whole.expand.state_dict().items()})
    fit_linear(cut.contract, units[:, kept], wanted)


def _most_useful(gram: Tensor, cross: Tensor, count: int, width: int) -> Tensor:
    """Which groups of `width` inputs to keep. Those go first that the rest can best replace."""
    groups = torch.arange(len(gram), device=gram.device).view(-1, width)
    while len(groups) > count:
        kept = groups.flatten()
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram[kept][:, kept]))
        weights = (inverse @ cross[kept]).unflatten(0, (-1, width))
        own = inverse.view(len(groups), width, len(groups), width).diagonal(dim1=0, dim2=2)
        losses = (weights * torch.linalg.solve(own.permute(2, 0, 1), weights)).sum(dim=(1, 2))
        left = max(count, int(len(groups) * (1 - _DROPPED_AT_ONCE)))
        groups = groups[losses.topk(left).indices.sort().values]
    return groups[:, 0] // width


@torch.no_grad()
def fit_linear(linear: nn.Linear, inputs: Tensor, wanted: Tensor) -> None:
    """Fit a layer by least squares, from (rows, inputs) to (rows, outputs)."""
    weight = torch.linalg.solve(*_normal_equations(inputs, wanted))
    bias = wanted.mean(dim=0) - inputs.mean(dim=0) @ weight
    linear.load_state_dict({"weight": weight.T, "bias": bias})


def _normal_equations(inputs: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    centred = inputs - inputs.mean(dim=0)
    return _ridged(_moments(centred)), centred.T @ wanted / len(inputs)


def _ridged(moments: Tensor) -> Tensor:
    size = moments.diagonal(dim1=-2, dim2=-1).mean(dim=-1)[..., None, None]
    return moments + _RIDGE * size * torch.eye(moments.shape[-1], device=moments.device)


def _moments(rows: Tensor) -> Tensor:
    return rows.T @ rows / len(rows)


def _root(moments: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(_ridged(moments))
    root: Tensor = vectors * values.sqrt()[..., None, :] @ vectors.mT
    return root


def _attended(layer: AttentionBlock, frames: Tensor) -> Tensor:
    query, key, value = layer.query_key_value(frames).chunk(3, dim=2)
    return _attend(query, key, value, layer.heads)


def _attend(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    query, key, value = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (query, key, value))
    return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)


def _rows(batches: Sequence[Tensor]) -> Tensor:
    return torch.cat([each.flatten(0, 1) for each in batches])


def _batches(rows: Tensor, like: Sequence[Tensor]) -> list[Tensor]:
    parts = rows.split([each[..., 0].numel() for each in like])
    return [part.view_as(each) for part, each in zip(parts, like, strict=True)]


class Passages:
    """Stretches of speech just as the teacher heard them, with the features that it gave."""

    def __init__(self, run: Run, tape: Material, taught: Array, clips: Array) -> None:
        self._run, self._tape, self._taught = run, tape, taught
        shortest, longest = PASSAGE_FRAMES
        passages = [
            slice(part[0], part[-1] + 1)
            for frames in (np.r_[tape.frames(number)] for number in clips)
            for part in np.array_split(frames, -(-len(frames) // longest))
        ]
        self._passages = [x for x in passages if x.stop - x.start >= shortest] or passages
        spread = run.tensor(taught[[(x.start + x.stop) // 2 for x in self._passages]]).std(dim=0)
        # wav2vec2 has a few very large channels, and many so small that they are mostly noise.
        self._spread = (spread.square() + spread.median().square()).sqrt()

    def draw(self, count: int, random: Generator) -> list[slice]:
        return [self._passages[n] for n in random.integers(len(self._passages), size=count)]

    def sound(self, passage: slice) -> Tensor:
        return self._run.tensor(self._tape.sound(passage))[None]

    def features(self, passage: slice) -> Tensor:
        return self._run.tensor(self._taught[passage])[None]

    def error(self, features: Tensor, passage: slice) -> Tensor:
        """(frames, 768): how far `features` are from the teacher's, in each channel's spread."""
        return (features - self.features(passage))[0] / self._spread


def repair(run: Run, encoder: Encoder, passages: Passages) -> None:
    """Distil the whole layers into the cut ones.

    With altered sound the targets are so noisy that, in a short run, more is lost than won.
    """

    def losses(random: Generator) -> Losses:
        errors = []
        for passage in passages.draw(_REPAIR_PASSAGES, random):
            with torch.no_grad():
                entry = encoder.front_end(passages.sound(passage))
            errors.append(passages.error(encoder.transform(entry), passage))
        return {"features": torch.cat(errors).square().mean()}

    layers = encoder.layers
    run.optimise("repair", layers, losses, _REPAIR_STEPS, _REPAIR_RATE, paces={layers: 1})
