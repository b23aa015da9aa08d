"""Decoders that were fine-tuned on one actor, and stand in for the one that ships."""

from functools import cached_property
from pathlib import Path

from ...common.files import file_version
from ...errors import LipwrightError
from ...options.actors import find_actor
from ..backends.devices import Device
from ..networks import weights
from ..networks.decoder import Decoder
from ..networks.listener import Listener


class Actors:
    def __init__(self, weights_folder: Path, device: Device) -> None:
        self._folder, self._device = weights_folder, device
        self._last: tuple[object, Decoder] | None = None

    @cached_property
    def hearing_id(self) -> str:
        """Names the encoder and the listener. A decoder is only good with those it learned from."""
        listener, encoder_id = weights.load(self._folder / "listener.safetensors", Listener)
        return f"{encoder_id}-{weights.encoder_id(listener).rpartition('-')[2]}"

    def decoder(self, model: str) -> Decoder:
        """The same object until the file changes."""
        path = find_actor(model)
        version = (path, file_version(path))
        if not self._last or self._last[0] != version:
            self._last = version, self._load(path).to(self._device.name, self._device.dtype)
        return self._last[1]

    def _load(self, path: Path) -> Decoder:
        try:
            decoder, hearing_id = weights.load(path, Decoder)
        except (LipwrightError, ValueError, TypeError, KeyError, RuntimeError) as error:
            if isinstance(error, LipwrightError) and not error.__cause__:
                raise  # It is from a newer release.
            raise LipwrightError(
                f"{path} is damaged, or is not an actor's model. Make one with lipwright actor."
            ) from error
        if hearing_id != self.hearing_id:
            raise LipwrightError(
                f"{path} was not fine-tuned on this Lipwright's weights. "
                "Run lipwright actor on its captures again."
            )
        return decoder
