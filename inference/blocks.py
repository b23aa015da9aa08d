"""The blocks that every network here is made of. Tensors are (batch, frames, width)."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class AttentionBlock(nn.Module):
    """Self-attention and a feed-forward net, each followed by a norm, as wav2vec2 has them."""

    def __init__(self, width: int, hidden: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, hidden)
        self.contract = nn.Linear(hidden, width)
        self.final_norm = nn.LayerNorm(width)

    def forward(self, frames: Tensor, bias: Tensor | None = None) -> Tensor:
        """`bias` (1, heads, frames, frames) is added to the attention's logits."""
        split = self.query_key_value(frames).unflatten(2, (3, self.heads, -1))
        query, key, value = split.permute(2, 0, 3, 1, 4)
        # Written out, this is twice as fast on a CPU in bfloat16 as torch's fused attention.
        logits = query * query.shape[-1] ** -0.5 @ key.transpose(2, 3)
        attended = (logits if bias is None else logits + bias).softmax(dim=3) @ value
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

    def forward(self, frames: Tensor, sound: Tensor, bias: Tensor | None = None) -> Tensor:
        return self.attend(frames + self.hear(sound), bias)


class ConvolutionBlock(nn.Module):
    """A residual convolution of three taps, `reach` frames apart.

    It is written as a matrix product, which every device runs at its best speed and precision.
    """

    def __init__(self, width: int, hidden: int, reach: int) -> None:
        super().__init__()
        self.reach = reach
        self.norm = nn.LayerNorm(width)
        self.expand = nn.Linear(3 * width, hidden)
        self.contract = nn.Linear(hidden, width)

    def forward(self, frames: Tensor) -> Tensor:
        padded = functional.pad(self.norm(frames), (0, 0, self.reach, self.reach))
        taps = [padded.narrow(1, tap * self.reach, frames.shape[1]) for tap in range(3)]
        return frames + self.contract(functional.gelu(self.expand(torch.cat(taps, dim=2))))
