"""Sending a live face to a VTuber program, by the Virtual Motion Capture protocol."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import UDPClient

from ..errors import LipwrightError
from ..inference.live import Frame
from ..motion.arkit import SHAPES
from ..rigs import avatars
from ..rigs.rotations import in_mode

_BUNDLE_MESSAGES = 20
"""With no more messages than this, a bundle fits in one Ethernet packet."""
_HEAD_PLACE = (0.0, 0.07, 0.0)
"""Metres from the neck, as on a usual avatar. The protocol cannot send a turn without a place."""
_PERFECT_SYNC = [name[0].upper() + name[1:] for name in SHAPES]
_PRESETS = {
    **{"A": "aa", "I": "ih", "U": "ou", "E": "ee", "O": "oh"},
    **{"Blink_L": "blinkLeft", "Blink_R": "blinkRight"},
    **{"Joy": "happy", "Angry": "angry", "Sorrow": "sad"},
}
"""The protocol uses the names of VRM 0, also for later avatars."""


class Sender:
    def __init__(self, address: str, shapes: str) -> None:
        self._address, self._shapes = address, shapes
        try:
            parts = urlsplit(f"//{address}")
            if not (parts.hostname and parts.port):
                raise ValueError("it needs a host and a port")
            self._client = UDPClient(parts.hostname, parts.port)
        except (OSError, ValueError) as error:
            raise LipwrightError(
                f'"{address}" is not an address ({error}). Give one such as 127.0.0.1:39539.'
            ) from error

    def send(self, frames: Sequence[Frame]) -> None:
        """Send only the newest of the frames, since the receiver would show no other."""
        messages = self._messages(frames[-1]) if frames else []
        for first in range(0, len(messages), _BUNDLE_MESSAGES):
            bundle = OscBundleBuilder(IMMEDIATELY)
            for address, *values in messages[first : first + _BUNDLE_MESSAGES]:
                bundle.add_content(build_msg(f"/VMC/Ext/{address}", values))
            try:
                with suppress(BlockingIOError):  # The next frame makes up for one that is dropped.
                    self._client.send(bundle.build())
            except OSError as error:
                raise LipwrightError(
                    f"Nothing can be sent to {self._address} ({error.strerror}). Check the address."
                ) from error

    def _messages(self, frame: Frame) -> list[tuple[object, ...]]:
        if self._shapes == "arkit":
            weights = dict(zip(_PERFECT_SYNC, frame.weights.tolist(), strict=True))
        else:
            shown = avatars.expressions(frame.face)
            weights = {old: float(shown[new][0]) for old, new in _PRESETS.items()}
        w, x, y, z = in_mode(frame.head[None].astype(float), "QUATERNION")[0].tolist()
        return [
            ("OK", 1),
            ("T", float(frame.seconds)),
            ("Bone/Pos", "Head", *_HEAD_PLACE, x, -y, -z, w),  # Unity's X is to the right.
            *(("Blend/Val", name, weight) for name, weight in weights.items()),
            ("Blend/Apply",),
        ]
