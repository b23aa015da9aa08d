"""Watching the `precise` decoder's attention while it makes a Performance."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ...motion.performance import Floats, Performance
from ...options.settings import Settings
from ..engine import Engine
from ..networks.blocks import AttentionBlock
from ..networks.decoder import DECODER_WINDOWS
from .expressive.references import find_style

REACH = 15
"""Samples on each side of a frame whose attention is kept."""


def perform_watched(
    engine: Engine, samples: Floats, settings: Settings
) -> tuple[Performance, Floats | None]:
    """With (samples, layers, heads, 2 * REACH + 1) weights on the sound before and after each.

    There are none from an engine that does not run that decoder.
    """
    decoder = engine.actors.decoder(settings.model) if settings.model else engine.decoder
    blocks = [each for each in decoder.layers if isinstance(each, AttentionBlock)]
    bands: list[Tensor] = []

    def keep(_module: Any, _inputs: Any, weights: Tensor) -> None:
        padded = functional.pad(weights, (REACH, REACH))
        near = padded.unfold(3, 2 * REACH + 1, 1).diagonal(dim1=2, dim2=3)
        bands.append(near.permute(0, 3, 1, 2).flatten(2).half().cpu())

    if settings.engine == "expressive":
        find_style(engine, settings.style)  # Measuring a filmed reference runs the decoder too.
    hooks = [block.weigh.register_forward_hook(keep) for block in blocks]
    try:
        performance = engine.perform(samples, settings)
    finally:
        for hook in hooks:
            hook.remove()
    if not bands:
        return performance, None
    # Run through the same windows again, they are joined just as the motion was.
    remaining = iter(bands)
    frames = torch.empty(len(performance.neutral), 0, device=engine.device.name)
    joined = DECODER_WINDOWS.run(lambda _: torch.cat([next(remaining) for _ in blocks], 2), frames)
    return performance, joined.unflatten(1, (len(blocks), -1, 2 * REACH + 1)).numpy()
