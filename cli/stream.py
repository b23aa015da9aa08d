"""Turn raw sound on standard input into a line of JSON for each frame, as it arrives."""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..errors import LipwrightError
from ..inference.live_options import LIVE_OPTIONS, PACE_OPTIONS, Pace, check_live
from ..motion.arkit import SHAPES
from ..motion.performance import Floats
from ..motion.visemes import VISEMES
from ..options.settings import Settings
from ._shared import add_options, needing, say

if TYPE_CHECKING:
    from ..inference.live import Frame

_FORMATS = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4"}
_MOST_CHANNELS = 8
_READ_BYTES = 2**14
_FILE_STARTS = (b"RIFF", b"RF64", b"FORM", b"OggS", b"fLaC", b"ID3\3", b"ID3\4", b"\x1aE\xdf\xa3")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rate", type=int, required=True, metavar="N", help=PACE_OPTIONS["rate"].help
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
    pace = Pace(options.rate, options.fps)
    settings = Settings(**{name: getattr(options, name) for name in LIVE_OPTIONS})
    check_live(settings)
    if sys.stdin.isatty():
        raise LipwrightError("This reads raw sound on standard input. Pipe some into it.")
    with needing():
        from ..inference.engine import Engine
        from ..inference.live import FaceStream
    engine = Engine(settings.device)
    FaceStream(engine, pace.rate).finish()  # The first steps are slow, so they are not the user's.
    stream = FaceStream(engine, pace.rate, pace.fps, settings)
    say(f"Listening ({engine.description}).")
    try:
        for samples in _read(np.dtype((_FORMATS[options.format], (options.channels,)))):
            _write(stream.feed(samples))
        _write(stream.finish() if stream.seconds else [])
    except BrokenPipeError:
        # The reader has had enough. Python would complain again as it flushed on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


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
