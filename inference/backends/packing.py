"""Matrix products on weights that are laid out once for the CPU's own kernels.

torch lays a bfloat16 matrix out again on every call, and multiplies float32 with MKL, which on AMD
runs at under half of oneDNN's speed.
"""

import torch
from torch import Tensor, nn

_USUAL_ROWS = 400


class _PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _USUAL_ROWS)
        self.bias = linear.bias.detach()

    def forward(self, frames: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(frames, self.weight, self.bias, "none", [], "")


def pack(network: nn.Module) -> None:
    """Where it is on an x86 CPU. After that it cannot be moved, saved or trained."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child.weight.is_cpu:
                setattr(parent, name, _PackedLinear(child))
