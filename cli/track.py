"""Measure ARKit weights and head rotation on talking-face videos."""

import argparse
from pathlib import Path

from ..errors import LipwrightError
from ..files import replacing
from ._shared import say
from ._training import add_tracker, training_packages

FORMAT_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("videos", nargs="+", type=Path, metavar="VIDEO")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="where each STEM.track.npz goes (default: here)",
    )
    add_tracker(parser)


def run(options: argparse.Namespace) -> int:
    import numpy as np

    from ..motion.arkit import SHAPES

    with training_packages():
        from ..training.fitting import FEWEST_FRAMES, fit
        from ..training.landmarks import find_landmarks, published_model

    outputs = {options.out / f"{video.stem}.track.npz": video for video in options.videos}
    if len(outputs) < len(set(options.videos)):
        raise LipwrightError("Two of the videos have one name. Track them into different folders.")
    tracker = options.tracker or published_model()
    failed = False
    for output, video in outputs.items():
        try:
            landmarks = find_landmarks(video, tracker)
            if len(landmarks.seconds) < FEWEST_FRAMES:
                raise LipwrightError(
                    f"{video} shows no face. Use footage of a face from the front."
                )
            with replacing(output) as partial:
                np.savez_compressed(
                    partial, version=FORMAT_VERSION, names=SHAPES, **vars(fit(landmarks))
                )
            print(output)
        except LipwrightError as error:
            say(error)
            failed = True
    return int(failed)
