"""Our trained networks on disk: each file has its dimensions, and the encoder that it needs."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.torch
from torch import nn

from ...common.files import replacing
from ...errors import LipwrightError, refuse_newer
from . import wav2vec2

FOLDER = Path(__file__).parents[2] / "weights"
FORMAT_VERSION = 1

Network = TypeVar("Network", bound=nn.Module)


def encoder_id(front_end: nn.Module) -> str:
    """Names the features. Whatever is made from them is only good with the same id."""
    stored = {name: tensor.half().cpu() for name, tensor in front_end.state_dict().items()}
    return f"{wav2vec2.DIGEST}-{wav2vec2.digest(stored)}"


def save(path: Path, network: nn.Module, size: Mapping[str, Any], encoder: str) -> None:
    tensors = {
        name: tensor.half().cpu().contiguous() for name, tensor in network.state_dict().items()
    }
    # One entry, since safetensors writes several in no fixed order.
    header = json.dumps({"version": FORMAT_VERSION, "encoder": encoder, "size": size})
    with replacing(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {"lipwright": header}))


def load(path: Path, kind: type[Network], encoder: str | None = None) -> tuple[Network, str]:
    """The network in float32, and its encoder's id, which must be `encoder` if that is given."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["lipwright"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise LipwrightError(f"{path} is missing or damaged. Install Lipwright again.") from error
    refuse_newer(path, header["version"], FORMAT_VERSION)
    if encoder not in (None, header["encoder"]):
        raise LipwrightError(
            f"{path} was trained on encoder {header['encoder']}, not on {encoder}. "
            "Use files from one training run."
        )
    network = kind(**header["size"])
    network.load_state_dict(tensors)
    return network.eval(), header["encoder"]
