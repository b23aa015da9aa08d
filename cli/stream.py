"""Animate a microphone, or raw sound on standard input, as the sound arrives.

It prints a line of JSON for each frame, or with --vmc drives a VTuber program.
"""

import argparse
import json
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from ..errors import LipwrightError
from ..motion.arkit import SHAPES
from ..motion.performance import Floats
from ..motion.visemes import VISEMES
from ..options.live import LIVE_OPTIONS, MICROPHONE_RATE, PACE_OPTIONS, Pace, check_live
from ..options.settings import Settings
from ._shared import add_options, needing, say
from ._shell import reader_has_gone

if TYPE_CHECKING:
    from ..inference.live import FaceStream, Frame

_Frames = Generator[list["Frame"], None, None]
_FORMATS = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4"}
_MOST_CHANNELS = 8
_READ_BYTES = 2**14
_FILE_STARTS = (b"RIFF", b"RF64", b"FORM", b"OggS", b"fLaC", b"ID3\3", b"ID3\4", b"\x1aE\xdf\xa3")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--microphone",
        nargs="?",
        const="",
        metavar="NAME",
        help="Listen to a microphone: the system's choice, or the one with NAME in its name",
    )
    source.add_argument(
        "--rate", type=int, metavar="N", help="Read standard input, which has N samples a second"
    )
    parser.add_argument(
        "--vmc", metavar="HOST:PORT", help="Send the face there by the VMC protocol, and no JSON"
    )
    parser.add_argument(
        "--shapes",
        choices=("vrm", "arkit"),
        default="vrm",
        help="What --vmc sends: VRM's vowels, or ARKit's 52 for Perfect Sync (default: vrm)",
    )
    parser.add_argument(
        "--format", choices=_FORMATS, default="s16le", help="Of each sample (default: s16le)"
    )
    parser.add_argument(
        "--channels",
        type=int,
        choices=range(1, _MOST_CHANNELS + 1),
        default=1,
        metavar="N",
        help="Interleaved channels, of which the mean is heard (default: 1)",
    )
    add_options(parser, {"fps": PACE_OPTIONS["fps"]}, Pace)
    add_options(parser.add_argument_group("performance"), LIVE_OPTIONS, Settings)


def run(options: argparse.Namespace) -> None:
    is_piped = options.microphone is None
    pace = Pace(options.rate if is_piped else MICROPHONE_RATE, options.fps)
    settings = Settings(**{name: getattr(options, name) for name in LIVE_OPTIONS})
    check_live(settings)
    if is_piped and sys.stdin.isatty():
        raise LipwrightError("This reads raw sound on standard input. Pipe some into it.")
    with needing():
        from ..inference.engine import Engine
        from ..inference.live import FaceStream
        from ._vmc import Sender
    show = _write if options.vmc is None else Sender(options.vmc, options.shapes).send
    engine = Engine(settings.device)
    FaceStream(engine, pace.rate).finish()  # The first steps are slow, so they are not the user's.
    stream = FaceStream(engine, pace.rate, pace.fps, settings)
    ready = f"Listening ({engine.description})."
    sample = np.dtype((_FORMATS[options.format], (options.channels,)))
    frames = _piped(stream, sample, ready) if is_piped else _live(stream, options.microphone, ready)
    try:
        with closing(frames):
            for due in frames:
                show(due)
    except OSError as error:
        if not reader_has_gone(error):
            raise


def _piped(stream: "FaceStream", sample: np.dtype[np.void], ready: str) -> _Frames:
    say(ready)
    yield from map(stream.feed, _read(sample))
    yield stream.finish() if stream.seconds else []


def _live(stream: "FaceStream", name: str, ready: str) -> _Frames:
    from ..inference import microphone

    was_dead = False
    with microphone.opened(name) as sound:
        say(ready)
        for _, frames, is_dead in microphone.follow(sound, stream):
            if is_dead and not was_dead:
                say(microphone.SILENT)
            was_dead = is_dead
            yield frames


def _read(sample: np.dtype[np.void]) -> Iterator[Floats]:
    """Whatever has arrived, without waiting for more."""
    pending = sys.stdin.buffer.read(len(_FILE_STARTS[0]))
    if pending in _FILE_STARTS:
        raise LipwrightError(
            "This is a sound file, and not raw samples. Decode it first, as with: "
            "ffmpeg -i FILE -f s16le -ac 1 -ar 16000 - | lipwright stream --rate 16000"
        )
    while pending:
        count = len(pending) // sample.itemsize
        yield np.frombuffer(pending, sample, count).mean(axis=1, dtype=np.float32)
        more = sys.stdin.buffer.read1(_READ_BYTES)  # type: ignore[union-attr]
        pending = more and pending[count * sample.itemsize :] + more


def _write(frames: Sequence["Frame"]) -> None:
    for frame in frames:
        line = {
            "frame": frame.number,
            "seconds": round(frame.seconds, 6),
            "phone": frame.phone,
            "weights": dict(zip(SHAPES, _short(frame.weights), strict=True)),
            "visemes": dict(zip(VISEMES, _short(frame.visemes), strict=True)),
            "head": _short(frame.head),
            "eyes": _short(frame.eyes),
        }
        print(json.dumps(line, separators=(",", ":")), flush=True)


def _short(values: Floats) -> list[float]:
    return (values.astype(float).round(4) + 0).tolist()
