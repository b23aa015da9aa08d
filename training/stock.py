"""The stock wav2vec2 model: the layers that the encoder starts from, and its first targets."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors
import torch
from torch.nn import functional

from ..errors import LipwrightError
from ..inference.backends.devices import Device
from ..inference.networks import wav2vec2, weights
from ..inference.networks.encoder import Encoder
from ..inference.stored import read_weights
from .cache import Array
from .corpus import Tape

if TYPE_CHECKING:
    from transformers import Wav2Vec2Model

NAME = "facebook/wav2vec2-base-960h"
REVISION = "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
_FILES = ("config.json", "model.safetensors")
_LAYER = {"hidden": 3072, "heads": 12}
_PARTS = {
    "query_key_value": ("attention.q_proj", "attention.k_proj", "attention.v_proj"),
    "merge": ("attention.out_proj",),
    "attention_norm": ("layer_norm",),
    "expand": ("feed_forward.intermediate_dense",),
    "contract": ("feed_forward.output_dense",),
    "final_norm": ("final_layer_norm",),
}
_HALF_SPAN = 200
"""wav2vec2's convolutions see 400 samples. This much padding centres its frames on ours."""


def stock_model() -> "Wav2Vec2Model":
    """Load wav2vec2 from the folder that LIPWRIGHT_ENCODER names, or else downloaded once."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = os.environ.get("LIPWRIGHT_ENCODER") or _download()
    unusable = LipwrightError(
        f"{folder} does not hold the speech model. It needs {' and '.join(_FILES)} from "
        f"huggingface.co/{NAME}."
    )
    try:
        model = transformers.Wav2Vec2Model.from_pretrained(folder, local_files_only=True)
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        raise unusable from error
    if model.config.hidden_size != wav2vec2.WIDTH:
        raise unusable
    return model.eval()


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(NAME, name, revision=REVISION) for name in _FILES]
    except Exception as error:  # The errors of its HTTP library are not OSErrors.
        cause = str(error).partition("\n")[0]
        raise LipwrightError(
            f"The speech model {NAME} could not be downloaded ({cause}). Check the connection and "
            "the proxy, or set LIPWRIGHT_ENCODER to a folder that holds it."
        ) from error
    return Path(paths[0]).parent


def whole_encoder(front_end: Mapping[str, Any]) -> Encoder:
    """A fresh front end of this size, under the stock layers, which are frozen."""
    encoder = Encoder(front_end, [_LAYER] * wav2vec2.LAYERS)
    for ours, theirs in zip(encoder.layers, stock_model().encoder.layers, strict=False):
        state = theirs.state_dict()
        ours.requires_grad_(False).load_state_dict(
            {
                f"{name}.{kind}": torch.cat([state[f"{part}.{kind}"] for part in parts])
                for name, parts in _PARTS.items()
                for kind in ("weight", "bias")
            }
        )
    return encoder


def read_encoder(folder: Path) -> Encoder:
    """Read a folder's encoder.

    0.1.0's weights have only the front end, as its layers were the stock ones.
    """
    if (folder / "encoder.safetensors").exists():
        return weights.load(folder / "encoder.safetensors", Encoder)[0]
    stored = read_weights(folder / "front_end.safetensors")
    encoder = whole_encoder(stored.size)
    encoder.front_end = weights.as_module(stored, type(encoder.front_end))
    return encoder.eval()


@torch.inference_mode()
def stock_features(tape: Tape, device: Device) -> dict[str, Array]:
    """For each frame, the `entry` that the first Transformer layer is given, and the mixed
    `features`.
    """
    model = stock_model()
    model.encoder.layers = model.encoder.layers[: wav2vec2.LAYERS]
    model.to(device.name, device.dtype)
    entry, features = np.empty((2, len(tape), wav2vec2.WIDTH), np.float16)
    for clip in range(len(tape.clips)):
        frames = tape.frames(clip)
        sound = functional.pad(torch.from_numpy(tape.sound(frames)), (_HALF_SPAN, _HALF_SPAN))
        states = model(sound[None].to(device.name, device.dtype), output_hidden_states=True)
        layers = torch.cat(states.hidden_states)[:, :-1].float().cpu()
        entry[frames] = layers[0]
        features[frames] = layers[wav2vec2.FIRST_MIXED_LAYER :].mean(dim=0)
    return {"entry": entry, "features": features}
