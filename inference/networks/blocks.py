"""The blocks that every network here is made of. Tensors are (batch, frames, width)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class Past:
    """What one step of a stream is told of the frames before it, and those with its own joined on.

    The blocks take their turns in the same order at every step, so both are plain lists of tensors
    that end in (frames, width). Whoever runs the stream decides how much of them to keep.
    """

    def __init__(self, kept: Sequence[Tensor] = ()) -> None:
        self._kept = kept
        self.joined: list[Tensor] = []

    @property
    def frames(self) -> int:
        return self._kept[0].shape[-2] if self._kept else 0

    def extend(self, frames: Tensor) -> Tensor:
        """`frames`, after those that were kept from this block's earlier turns."""
        turn = len(self.joined)
        self.joined.append(torch.cat([self._kept[turn], frames], dim=-2) if self._kept else frames)
        return self.joined[-1]

    def remaining(self) -> Sequence[Tensor]:
        """What was kept for the blocks whose turn is still to come."""
        return self._kept[len(self.joined) :]


class AttentionBlock(nn.Module):
    """Self-attention and a feed-forward net, each followed by a norm, as wav2vec2 has them."""

    def __init__(self, width: int, hidden: int, heads: int, head_width: int | None = None) -> None:
        super().__init__()
        self.heads = heads
        inner = heads * head_width if head_width else width
        self.query_key_value = nn.Linear(width, 3 * inner)
        self.weigh = nn.Softmax(dim=3)
        """A module, so that a hook can watch the attention."""
        self.merge = nn.Linear(inner, width)
        self.attention_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, hidden)
        self.contract = nn.Linear(hidden, width)
        self.final_norm = nn.LayerNorm(width)

    def forward(
        self, frames: Tensor, bias: Tensor | None = None, past: Past | None = None
    ) -> Tensor:
        """`bias` (1, heads, frames, frames attended to) is added to the attention's logits."""
        query, key, value = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in self.query_key_value(frames).chunk(3, dim=2)
        )
        if past:
            key, value = past.extend(key), past.extend(value)
        # Written out, this is twice as fast on a CPU in bfloat16 as torch's fused attention.
        logits = query * query.shape[-1] ** -0.5 @ key.transpose(2, 3)
        attended = self.weigh(logits if bias is None else logits + bias) @ value
        frames = self.attention_norm(frames + self.merge(attended.transpose(1, 2).flatten(2)))
        return self.final_norm(frames + self.contract(functional.gelu(self.expand(frames))))


class DecoderBlock(nn.Module):
    """Cross-attention to the sound under the alignment mask, and then an AttentionBlock.

    The mask leaves each frame only its own sound. A softmax over one key is 1, so no query or key
    is needed, and the cross-attention is a projection.
    """

    def __init__(self, width: int, hidden: int, heads: int) -> None:
        super().__init__()
        self.hear = nn.Linear(width, width)
        self.attend = AttentionBlock(width, hidden, heads)

    def forward(
        self, frames: Tensor, sound: Tensor, bias: Tensor | None = None, past: Past | None = None
    ) -> Tensor:
        return self.attend(frames + self.hear(sound), bias, past)


class ConvolutionBlock(nn.Module):
    """A residual convolution of three taps, `reach` frames apart. A causal one ends on its frame.

    It is written as a matrix product, which every device runs at its best speed and precision.
    """

    def __init__(self, width: int, hidden: int, reach: int, causal: bool = False) -> None:
        super().__init__()
        self.reach = reach
        self.behind = 2 * reach if causal else reach
        self.norm = nn.LayerNorm(width)
        self.expand = nn.Linear(3 * width, hidden)
        self.contract = nn.Linear(hidden, width)

    def forward(self, frames: Tensor, past: Past | None = None) -> Tensor:
        known = past.extend(self.norm(frames)) if past else self.norm(frames)
        padded = functional.pad(known, (0, 0, self.behind, 2 * self.reach - self.behind))
        if past:
            padded = padded[:, -frames.shape[1] - 2 * self.reach :]
        taps = [padded[:, tap * self.reach : (tap - 2) * self.reach or None] for tap in range(3)]
        return frames + self.contract(functional.gelu(self.expand(torch.cat(taps, dim=2))))
