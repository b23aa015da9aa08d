"""Saving trained networks, and loading them as torch modules. `stored.py` has the format."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
import torch
from torch import nn

from ...common.files import replacing
from ..stored import FOLDER as FOLDER
from ..stored import FORMAT_VERSION, Array, Weights, checksum, read_weights, rounded

Network = TypeVar("Network", bound=nn.Module)


def save(
    path: Path,
    network: nn.Module,
    size: Mapping[str, Any],
    encoder: str,
    int8: Collection[str] = (),
) -> None:
    """`int8` names the weights of the Linear layers that the CPU is to run in integers."""
    tensors: dict[str, Array] = {}
    for name, tensor in network.state_dict().items():
        values = tensor.float().cpu().contiguous().numpy()
        if name in int8:
            tensors |= rounded(name, values)
        else:
            tensors[name] = values.astype(np.float16)
    # One entry, since safetensors writes several in no fixed order.
    header = json.dumps(
        {"version": FORMAT_VERSION, "encoder": encoder, "size": size, "checksum": checksum(tensors)}
    )
    with replacing(path) as partial:
        partial.write_bytes(safetensors.numpy.save(tensors, {"lipwright": header}))


def load(path: Path, kind: type[Network], encoder: str | None = None) -> tuple[Network, str]:
    """The network in float32, and its encoder's id, which must be `encoder` if that is given."""
    weights = read_weights(path, encoder)
    return as_module(weights, kind), weights.encoder_id


def as_module(weights: Weights, kind: type[Network]) -> Network:
    network = kind(**weights.size)
    network.load_state_dict(
        {name: torch.from_numpy(weights.floats(name)) for name in weights.names}
    )
    return network.eval()
