"""Measure ARKit weights and head rotation on talking-face videos, in sync with their sound."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import LipwrightError
from ._shared import needing, say
from ._training import add_tracker

if TYPE_CHECKING:
    from ..inference.engine import Engine
    from ..inference.tracking.fitting import Track


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("videos", nargs="+", type=Path, metavar="VIDEO")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="where each STEM.track.npz goes (default: here)",
    )
    parser.add_argument(
        "--sync",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="move the times of a video whose sound is early or late (default: on)",
    )
    add_tracker(parser)


def run(options: argparse.Namespace) -> int:
    with needing():
        from ..inference.engine import Engine
        from ..inference.tracking.fitting import fit
        from ..inference.tracking.landmarks import find_landmarks
        from ..inference.tracking.track_files import TRACK_SUFFIX, write_track

    outputs = {options.out / f"{video.stem}{TRACK_SUFFIX}": video for video in options.videos}
    if len(outputs) < len(set(options.videos)):
        raise LipwrightError("Two of the videos have one name. Track them into different folders.")
    engine = Engine() if options.sync else None
    failed = False
    for output, video in outputs.items():
        try:
            track = fit(find_landmarks(video), video)
            write_track(output, track, video, _lateness(engine, video, track) if engine else 0)
            print(output)
        except LipwrightError as error:
            say(error)
            failed = True
    return int(failed)


def _lateness(engine: "Engine", video: Path, track: "Track") -> float:
    from ..inference.audio import read_audio
    from ..inference.tracking.lateness import check_track

    try:
        verdict = check_track(engine, read_audio(video), track)
    except LipwrightError:  # Footage with no sound is still worth tracking.
        say(f"{video} has no sound that can be read, so its times are the picture's.")
        return 0
    if seconds := verdict.correction_seconds:
        off = f"{abs(seconds) * 1000:.0f} ms {'late' if seconds > 0 else 'early'}"
        say(f"The sound of {video} is {off}. The track is moved to match it.")
    elif verdict.doubt:
        say(f"The sync of {video} cannot be told, as {verdict.doubt}. Its times are the picture's.")
    return seconds
