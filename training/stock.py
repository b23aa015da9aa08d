"""What the stock wav2vec2 model makes of clean speech: the lean encoder's targets."""

import numpy as np
import torch
from torch.nn import functional

from ..inference.backends.devices import Device
from ..inference.networks import wav2vec2
from .cache import Array
from .corpus import Tape

_HALF_SPAN = 200
"""wav2vec2's convolutions see 400 samples. This much padding centres its frames on ours."""


@torch.inference_mode()
def stock_features(tape: Tape, device: Device) -> dict[str, Array]:
    """Per frame: `entry`, what its first Transformer layer is given, and the mixed `features`."""
    model = wav2vec2.stock_model()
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
