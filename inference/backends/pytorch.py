"""torch: on CUDA, on Apple's GPU, and on the CPU as the reference for the other back end."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn

from ...motion.performance import Floats
from ..networks.graphs import GRAPHS, KINDS
from ..networks.weights import as_module
from ..stored import Weights
from ..windows import Capacity
from .devices import Device, choose_device, present_devices

_GPU_BATCHES = 32
_IN_HALF_PRECISION = ("encoder", "encoder.step")
"""The other networks are too small to gain from it."""


@dataclass(frozen=True, eq=False)
class TorchRunner:
    device: Device

    @property
    def description(self) -> str:
        return str(self.device)

    @property
    def capacity(self) -> Capacity:
        return Capacity(batches=1 if self.device.name == "cpu" else _GPU_BATCHES)

    def load(self, name: str, weights: Weights) -> Callable[..., list[Floats]]:
        return self.wrap(name, as_module(weights, KINDS[name.partition(".")[0]]))

    def wrap(self, name: str, module: nn.Module) -> Callable[..., list[Floats]]:
        """The graph `name`, on a float32 network that is already in memory."""
        place, dtype = self.device.name, self.device.dtype
        is_half = name in _IN_HALF_PRECISION and dtype != torch.float32
        module.to(place)

        @torch.inference_mode()
        def run(*inputs: Floats) -> list[Floats]:
            with torch.autocast(place, dtype if is_half else None, enabled=is_half):
                outputs = GRAPHS[name](module, *(torch.tensor(x, device=place) for x in inputs))
            return [each.float().cpu().numpy() for each in outputs]

        return run


def cards(wanted: str) -> list[TorchRunner]:
    names = [name for name in present_devices() if name != "cpu" and wanted in ("auto", name)]
    return [TorchRunner(choose_device(name)) for name in names]
