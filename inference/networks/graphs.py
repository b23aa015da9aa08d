"""Every computation that a back end can run, by name: tensors in, tensors out.

The name's first part is its file of weights. torch runs these functions as they stand, and
`scripts/export_graphs.py` traces them for ONNX Runtime.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...motion import styles, sync
from ..phones.states import STATE_COUNT
from ..rates import FRAME_SAMPLES
from . import denoiser, wav2vec2
from .blocks import AttentionBlock, Past
from .causal_decoder import CausalDecoder
from .decoder import Decoder
from .denoiser import Denoiser
from .detector import Detector
from .emotion import EmotionClassifier
from .encoder import Encoder, mel_power, relative_log, spectra
from .layout import AHEAD_FRAMES, FACE, MOUTH, STEP_FRAMES, STEP_SPECTRA, TOKEN, WINDOW_SAMPLES
from .listener import Listener
from .style_encoder import STYLE_WIDTH, StyleEncoder
from .sync import SyncModel

KINDS: dict[str, type[nn.Module]] = {
    "encoder": Encoder,
    "listener": Listener,
    "detector": Detector,
    "emotion": EmotionClassifier,
    "precise": Decoder,
    "expressive": Denoiser,
    "style": StyleEncoder,
    "streaming": CausalDecoder,
    "sync": SyncModel,
}
"""The class of each file of weights."""

Shape = tuple[int | str, ...]
"""An axis whose length varies has a name."""

_WIDTH = wav2vec2.WIDTH
_STEP = STEP_FRAMES + AHEAD_FRAMES


@dataclass(frozen=True)
class Graph:
    function: Callable[..., Any]
    shapes: Callable[[Any], Sequence[Shape]]
    """The shapes of the inputs, all float32, for a given network."""
    remembers: bool
    """Whether it is a step of a stream.

    If so, the last step's Past follows its inputs, and its own Past follows its outputs.
    """

    def __call__(self, network: nn.Module, *inputs: Tensor) -> list[Tensor]:
        count = len(self.shapes(network))
        past = Past(inputs[count:])
        outputs = self.function(network, *inputs[:count], *[past] * self.remembers)
        return [*([outputs] if isinstance(outputs, Tensor) else outputs), *past.joined]

    def past_of(self, network: nn.Module, inputs: Sequence[Tensor]) -> list[Tensor]:
        """The Past that a stream's first step leaves."""
        past = Past()
        if self.remembers:
            self.function(network, *inputs, past)
        return past.joined


GRAPHS: dict[str, Graph] = {}


def _graph(
    name: str, shapes: Callable[[Any], Sequence[Shape]], remembers: bool = False
) -> Callable[[Callable[..., Any]], None]:
    return lambda function: GRAPHS.__setitem__(name, Graph(function, shapes, remembers))


def _frames(*widths: int) -> list[Shape]:
    return [("batch", "frames", width) for width in widths]


@_graph("encoder", lambda _: _frames(FRAME_SAMPLES))
def _encode(encoder: Encoder, samples: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The features, and the mel and the colour that they were made of."""
    mel, colour = spectra(samples.flatten(1), encoder.front_end.bands)
    return encoder.hear(mel), mel, colour


@_graph(
    "detector",
    lambda net: [
        ("batch", "frames", _WIDTH),
        ("batch", "spectra", net.bands),
        ("batch", 1, net.bands),
    ],
)
def _detect(detector: Detector, features: Tensor, mel: Tensor, colour: Tensor) -> Tensor:
    return detector(mel, colour, features)


@_graph("listener", lambda _: _frames(_WIDTH))
def _listen(listener: Listener, features: Tensor) -> tuple[Tensor, Tensor]:
    return listener(features)


@_graph("emotion", lambda _: _frames(_WIDTH))
def _score_emotions(classifier: EmotionClassifier, features: Tensor) -> Tensor:
    return classifier(features)


@_graph("precise.condense", lambda decoder: _frames(_WIDTH, decoder.from_listener.in_features))
def _condense(decoder: Decoder, features: Tensor, heard: Tensor) -> Tensor:
    return decoder.condense(features, heard)


@_graph("precise", lambda decoder: _frames(decoder.mouth.in_features, STATE_COUNT))
def _decode(decoder: Decoder, sound: Tensor, posteriors: Tensor) -> Tensor:
    return decoder(sound, posteriors)


@_graph("precise.attention", lambda decoder: _frames(decoder.mouth.in_features, STATE_COUNT))
def _watch(decoder: Decoder, sound: Tensor, posteriors: Tensor) -> Tensor:
    """(batch, layers, heads, frames, frames attended to)"""
    seen: list[Tensor] = []
    hooks = [
        block.weigh.register_forward_hook(lambda _block, _logits, weights: seen.append(weights))
        for block in decoder.layers
        if isinstance(block, AttentionBlock)
    ]
    decoder(sound, posteriors)
    for hook in hooks:
        hook.remove()
    return torch.stack(seen, dim=1)


@_graph("style", lambda _: [("batch", styles.WINDOW, len(styles.MEASURES))])
def _describe(encoder: StyleEncoder, measures: Tensor) -> Tensor:
    return encoder.describe(measures)


@_graph("expressive.hear", lambda _: _frames(TOKEN * denoiser.SOUND))
def _hear_tokens(network: Denoiser, sound: Tensor) -> Tensor:
    return network.hear(sound.unflatten(2, (TOKEN, -1)).flatten(1, 2))


@_graph(
    "expressive",
    lambda network: [*_frames(len(FACE), network.gesture.in_features, STYLE_WIDTH), ("batch",)],
)
def _denoise(
    network: Denoiser, noisy: Tensor, heard: Tensor, style: Tensor, level: Tensor
) -> Tensor:
    return network(noisy, heard, level, style)


@_graph("expressive.depart", lambda _: _frames(denoiser.GESTURE, TOKEN * len(MOUTH)))
def _depart(_network: Denoiser, gesture: Tensor, base: Tensor) -> tuple[Tensor, Tensor]:
    """A token's frames lie side by side, in `base` and in the first result."""
    departed = denoiser.departure(gesture, base.unflatten(2, (TOKEN, -1)).flatten(1, 2))
    return departed.unflatten(1, (-1, TOKEN)).flatten(2), denoiser.as_tokens(departed)


@_graph("expressive.mixture", lambda _: [("frames",)])
def _mixture(_network: Denoiser, levels: Tensor) -> tuple[Tensor, Tensor]:
    return denoiser.mixture(levels)


@_graph("sync.hear", lambda _: _frames(_WIDTH))
def _hear_speech(model: SyncModel, features: Tensor) -> Tensor:
    return model.hear(features)


@_graph("sync.see", lambda _: _frames(len(sync.MEASURES)))
def _see_lips(model: SyncModel, measures: Tensor) -> Tensor:
    return model.see(measures)


@_graph("encoder.spectra", lambda _: [(1, WINDOW_SAMPLES)])
def _spectra(encoder: Encoder, samples: Tensor) -> Tensor:
    return mel_power(samples, encoder.front_end.bands)[:, 2:-1]


@_graph("encoder.front_step", lambda encoder: [(1, "frames", encoder.front_end.bands)], True)
def _front_step(encoder: Encoder, power: Tensor, past: Past) -> tuple[Tensor, Tensor, Tensor]:
    """`power` is all the spectra that are remembered, which end with the step's own."""
    mel = relative_log(power)
    own = functional.pad(mel, (0, 0, STEP_SPECTRA, 0))[:, -STEP_SPECTRA:]
    colour = mel.mean(dim=1, keepdim=True)
    return encoder.front_end.hear(own, colour, past), own, colour


@_graph("encoder.step", lambda _: [(1, "frames", _WIDTH)], True)
def _encode_step(encoder: Encoder, frames: Tensor, past: Past) -> Tensor:
    return encoder.transform(frames, past)


@_graph("listener.step", lambda _: [(1, _STEP, _WIDTH)], True)
def _listen_step(listener: Listener, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
    return listener(features, past)


@_graph(
    "detector.step",
    lambda net: [(1, _STEP, _WIDTH), (1, STEP_SPECTRA, net.bands), (1, 1, net.bands)],
    True,
)
def _detect_step(
    detector: Detector, features: Tensor, mel: Tensor, colour: Tensor, past: Past
) -> Tensor:
    return detector(mel, colour, features, past)


@_graph(
    "streaming",
    lambda net: [(1, STEP_FRAMES, net.from_sound.in_features), (1, 1, net.codebook.size), (1,)],
    True,
)
def _decode_step(
    decoder: CausalDecoder, sound: Tensor, previous: Tensor, first: Tensor, past: Past
) -> tuple[Tensor, Tensor]:
    """Returns each frame's codes and mouth. `first` is the first frame's number within a second."""
    return decoder.step(sound, previous, first.long(), past)
