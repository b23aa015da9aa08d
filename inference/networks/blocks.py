"""The blocks that every network here is made of. Tensors are (batch, frames, width)."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Past:
    """The cache of one stream: what each block keeps of the frames that it has already seen.

    It holds at most `span` frames for a block, so late frames cost what early ones do. Of each
    call's frames only the first `settled` are kept. The rest are look-ahead, and will come again.
    """

    def __init__(self, span: int, settled: int | None = None) -> None:
        self.span, self.settled = span, settled
        self._kept: dict[object, Tensor] = {}

    def extend(self, owner: object, frames: Tensor, span: int | None = None) -> Tensor:
        """(..., frames, width), after up to `span` of those that `owner` gave before."""
        before = self._kept.get(owner, frames[..., :0, :])
        joined = torch.cat([before, frames], dim=-2)
        end = before.shape[-2] + (self.settled or frames.shape[-2])
        self._kept[owner] = joined[..., max(0, end - (span or self.span)) : end, :]
        return joined

    def borrow(self, other: "Past") -> None:
        """Take what `other` has kept, in place of what this has for the same blocks."""
        self._kept.update(other._kept)


class AttentionBlock(nn.Module):
    """Self-attention and a feed-forward net, each followed by a norm, as wav2vec2 has them."""

    def __init__(self, width: int, hidden: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.weigh = nn.Softmax(dim=3)
        """A module, so that a hook can watch the attention."""
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, hidden)
        self.contract = nn.Linear(hidden, width)
        self.final_norm = nn.LayerNorm(width)

    def forward(
        self, frames: Tensor, bias: Tensor | None = None, past: Past | None = None
    ) -> Tensor:
        """`bias` (1, heads, frames, frames attended to) is added to the attention's logits."""
        split = (
            self.query_key_value(frames).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        query, key, value = split
        if past:
            key, value = past.extend(self, split[1:])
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
        known = past.extend(self, self.norm(frames), self.behind) if past else self.norm(frames)
        unknown = self.behind + frames.shape[1] - known.shape[1]
        padded = functional.pad(known, (0, 0, unknown, 2 * self.reach - self.behind))
        taps = [padded.narrow(1, tap * self.reach, frames.shape[1]) for tap in range(3)]
        return frames + self.contract(functional.gelu(self.expand(torch.cat(taps, dim=2))))
