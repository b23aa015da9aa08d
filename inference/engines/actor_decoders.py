"""Decoders that were fine-tuned on one actor, and stand in for the one that ships."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...common.files import file_version
from ...errors import LipwrightError
from ...options.actors import find_actor
from ..backends import Backend
from ..stored import Weights, read_weights


def hearing_id(listener: Weights) -> str:
    """Names the encoder and the listener. A decoder is only good with those it learned from."""
    return f"{listener.encoder_id}-{listener.digest()}"


class Actors:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._last: tuple[object, Weights] | None = None

    @cached_property
    def hearing_id(self) -> str:
        return hearing_id(self._backend.weights("listener"))

    def decoder(self, model: str) -> Weights:
        """The same object until the file changes."""
        path = find_actor(model)
        version = (path, file_version(path))
        if not self._last or self._last[0] != version:
            self._last = version, self._load(path)
        return self._last[1]

    def _load(self, path: Path) -> Weights:
        not_a_model = LipwrightError(
            f"{path} is damaged, or is not an actor's model. Make one with lipwright actor."
        )
        try:
            decoder = read_weights(path)
        except LipwrightError as error:
            if not error.__cause__:
                raise  # It is from a newer release.
            raise not_a_model from error
        if decoder.names != self._backend.weights("precise").names:
            raise not_a_model
        if decoder.encoder_id == self.hearing_id:
            return decoder
        upgrade = self._backend.weights("upgrade")
        if decoder.encoder_id != upgrade.size["old_hearing"]:
            raise LipwrightError(
                f"{path} was not fine-tuned on this Lipwright's weights. "
                "Run lipwright actor on its captures again."
            )
        return _upgraded(decoder, upgrade)


def _upgraded(decoder: Weights, upgrade: Weights) -> Weights:
    """The linear map from the new features to the old, folded into a decoder's first layers."""
    names = ["from_features.weight", "from_listener.weight"]
    parts = [decoder.floats(name) for name in names]
    reading = np.hstack(parts)
    folded = np.hsplit(reading @ upgrade.floats("weight"), [parts[0].shape[1]])
    tensors = dict(zip(names, folded, strict=True))
    bias = "from_features.bias"
    tensors[bias] = decoder.floats(bias) + reading @ upgrade.floats("bias")
    stored = {name: each.astype(np.float16, order="C") for name, each in tensors.items()}
    return replace(decoder, tensors=decoder.tensors | stored)
