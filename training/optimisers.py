"""Optimisers that need few steps, since training must be possible on a CPU."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

_LEAST_SIDE = 96
"""Smaller matrices are left to AdamW."""
_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_BETAS = (0.9, 0.98)
_SURVEY_STEPS = 5


def optimisers_for(
    model: nn.Module, decay: float, paces: Mapping[nn.Module, float]
) -> list[torch.optim.Optimizer]:
    """Muon for fresh matrices, SOAP for those of the parts with a pace, and AdamW for the rest."""
    pace_of = {each: pace for part, pace in paces.items() for each in part.parameters()}
    fresh, trained, others = (list[dict[str, Any]]() for _ in range(3))
    for each in (each for each in model.parameters() if each.requires_grad):
        is_matrix = each.ndim == 2 and min(each.shape) >= _LEAST_SIDE
        groups = others if not is_matrix else trained if each in pace_of else fresh
        groups.append({"params": [each], "pace": pace_of.get(each, 1)})
    return [
        *([_Muon(fresh, {"decay": decay})] if fresh else []),
        *([_Soap(trained, {})] if trained else []),
        torch.optim.AdamW(others, betas=_BETAS, weight_decay=0, fused=True),
    ]


class _Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal. torch's own works in bfloat16, at which most CPUs crawl."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        linear, cubic, quintic = _NEWTON_SCHULZ
        for group in self.param_groups:
            (matrix,) = group["params"]
            if matrix.grad is None:
                continue
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            update = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
            is_tall = len(matrix) > matrix.shape[1]
            wide = (update.T if is_tall else update) / (update.norm() + 1e-7)
            for _ in range(5):
                gram = wide @ wide.T
                gram = gram.addmm(gram, gram, beta=cubic, alpha=quintic)
                wide = wide.addmm(gram, wide, beta=linear)
            matrix.mul_(1 - group["lr"] * group["decay"])
            # At this size its steps are as large as AdamW's.
            size = 0.2 * max(matrix.shape) ** 0.5
            matrix.sub_(wide.T if is_tall else wide, alpha=group["lr"] * size)


class _Soap(torch.optim.Optimizer):
    """Adam along the principal axes of a layer's inputs (Vyas et al. 2024, on one side).

    A trained layer's axes hardly move, so they are found once, from the first few gradients. For
    the encoder's large matrices, a step then costs a fifth of Muon's.
    """

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            (matrix,) = group["params"]
            if (gradient := matrix.grad) is None:
                continue
            state = self.state[matrix]
            state["steps"] = steps = state.get("steps", -_SURVEY_STEPS) + 1
            if steps <= 0:
                state["axes"] = state.get("axes", 0) + (gradient.T @ gradient).float()
                if steps == 0:
                    state["axes"] = torch.linalg.eigh(state["axes"].cpu())[1].to(matrix)
                    state["mean"], state["square"] = torch.zeros(2, *matrix.shape).to(matrix)
                continue
            turned = (gradient @ state["axes"]).float()
            state["mean"].lerp_(turned, 1 - _BETAS[0])
            state["square"].lerp_(turned.square_(), 1 - _BETAS[1])
            size = (1 - _BETAS[1] ** steps) ** 0.5 / (1 - _BETAS[0] ** steps)
            torch.div(state["mean"], state["square"].sqrt().add_(1e-12), out=turned)
            matrix.sub_(turned @ state["axes"].T, alpha=group["lr"] * size)
