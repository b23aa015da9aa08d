"""The one training loop: seeded step by step, so that a resumed run equals an unbroken one."""

import logging
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ..common.files import replacing
from ..inference.backends.devices import Device
from .cache import Array, Cache
from .optimisers import optimisers_for

log = logging.getLogger(__name__)

Losses = dict[str, Tensor]
_CHECKPOINT_SECONDS = 60
_WARM_UP_SHARE, _COOL_DOWN_SHARE = 0.03, 0.6


@dataclass(frozen=True)
class Run:
    cache: Cache
    device: Device
    seed: int = 0
    effort: float = 1.0
    """Scales every stage's steps."""

    def random(self, name: str, step: int = 0) -> Generator:
        """The generator for one step of one stage. It seeds torch's too."""
        random = np.random.default_rng([self.seed, zlib.crc32(name.encode()), step])
        torch.manual_seed(random.integers(2**63))
        return random

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.effort))

    def tensor(self, array: Array) -> Tensor:
        tensor = torch.from_numpy(np.array(array)).to(self.device.name)
        return tensor.float() if tensor.is_floating_point() else tensor

    def autocast(self) -> torch.autocast:
        """bfloat16 where it is native. float16 would need its gradients scaled."""
        native = self.device.dtype == torch.bfloat16 or (
            self.device.name == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        )
        return torch.autocast(self.device.name, torch.bfloat16, enabled=native)

    def optimise(
        self,
        name: str,
        model: nn.Module,
        losses: Callable[[Generator], Losses],
        steps: int,
        rate: float,
        decay: float = 0.05,
        paces: Mapping[nn.Module, float] | None = None,
    ) -> None:
        """Lower the sum of `losses`, going on from the checkpoint called `name` if there is one.

        `paces` names the parts of the model that are trained already, and their share of the rate.
        """
        steps = self.scaled(steps)
        model.to(self.device.name).train()
        optimisers = optimisers_for(model, decay, paces or {})
        parts: list[nn.Module | torch.optim.Optimizer] = [model, *optimisers]
        path = self.cache.folder / f"{name}.checkpoint"
        done = 0
        if path.exists():
            done, states = torch.load(path, map_location=self.device.name)
            for part, state in zip(parts, states, strict=True):
                part.load_state_dict(state)
        saved_at = time.monotonic()
        recent = defaultdict(list)
        for step in range(done, steps):
            with self.autocast():
                found = losses(self.random(name, step))
            torch.stack(list(found.values())).sum().backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            share = (step + 0.5) / steps
            now = rate * min(1, share / _WARM_UP_SHARE, (1 - share) / _COOL_DOWN_SHARE)
            for optimiser in optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = now * group.get("pace", 1)
                with self.autocast():
                    optimiser.step()
                optimiser.zero_grad()
            for key, loss in found.items():
                recent[key].append(loss.item())
            if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                with replacing(path) as partial:
                    torch.save((step + 1, [part.state_dict() for part in parts]), partial)
                means = "  ".join(f"{key} {np.mean(values):.3f}" for key, values in recent.items())
                log.info("%s %d/%d  %s", name, step + 1, steps, means)
                recent.clear()
                saved_at = time.monotonic()
        model.eval()
