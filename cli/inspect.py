"""Draw one picture of a sound: its waveform, phones, main curves and the decoder's attention."""

import argparse
from pathlib import Path

from ..common.files import replacing
from ..errors import LipwrightError
from ._shared import add_settings, needing, say, settings_for

_SUFFIXES = (".png", ".svg", ".pdf")
_USUAL_SECONDS, _MOST_SECONDS = 10, 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sound", type=Path, metavar="AUDIO")
    parser.add_argument(
        "--out", type=Path, metavar="OUT.png", help="or .svg or .pdf (default: STEM.inspect.png)"
    )
    parser.add_argument("--start", type=float, default=0, metavar="SECONDS", help="(default: 0)")
    parser.add_argument(
        "--end", type=float, metavar="SECONDS", help=f"(default: {_USUAL_SECONDS} s after --start)"
    )
    add_settings(parser)


def run(options: argparse.Namespace) -> None:
    out, start = options.out or Path(f"{options.sound.stem}.inspect.png"), options.start
    end = start + _USUAL_SECONDS if options.end is None else options.end
    if out.suffix.lower() not in _SUFFIXES:
        raise LipwrightError(f"{out} is not a .png, .svg or .pdf file. Give --out such an ending.")
    if not (start >= 0 and 0 < end - start <= _MOST_SECONDS):
        raise LipwrightError(
            f"{start:g} to {end:g} s cannot be drawn. Give a --start from 0 on, and an --end up "
            f"to {_MOST_SECONDS} s after it."
        )
    settings = settings_for(options, options.sound)
    with needing():
        from ..inference.audio import read_audio
        from ..inference.engine import Engine
        from ..inference.engines.attention import perform_watched
        from ..inference.rates import SAMPLE_RATE
        from ._picture import draw
    samples = read_audio(options.sound)
    seconds = len(samples) / SAMPLE_RATE
    if start >= seconds:
        raise LipwrightError(f"{options.sound} lasts {seconds:.2f} s. Give an earlier --start.")
    performance, attention = perform_watched(Engine(settings.device), samples, settings)
    for notice in performance.notices:
        say(notice)
    if options.end is None and end < seconds:
        say(f"This shows {start:g} to {end:g} s of {seconds:.0f}. Choose with --start and --end.")
    figure = draw(
        options.sound.name, samples, performance, attention, settings, (start, min(end, seconds))
    )
    with replacing(out) as partial:
        figure.savefig(partial)
    print(out)
