"""The front end and wav2vec2's layers as one file, made in the cache until one is shipped."""

from pathlib import Path
from typing import Any

from . import weights
from .encoder import Encoder, FrontEnd


class WholeEncoder(Encoder):
    def __init__(self, **size: Any) -> None:
        super().__init__(FrontEnd(**size))


def join_encoder(front_end: Path, path: Path) -> None:
    stored = weights.read_weights(front_end)  # type: ignore[attr-defined]
    encoder = Encoder(weights.as_module(stored, FrontEnd))
    matrices = {name for name, each in encoder.state_dict().items() if each.dim() == 2}
    weights.save(
        path, encoder, stored.size, stored.encoder_id, matrices - {"front_end.embed.weight"}
    )
