"""The landmarks of the largest face in each of some pictures, or None where there is no face.

A picture is RGB bytes from the top row down. A landmark is x, y and depth, in pixels.
"""

import numpy as np

from ...tracking.faces import FaceFinder
from . import Job


def run(job: Job, pictures: list[bytes], width: int) -> list[list[list[float]] | None]:
    finder = FaceFinder()
    found = (
        finder.largest(np.frombuffer(each, np.uint8).reshape(-1, width, 3)) for each in pictures
    )
    return [None if points is None else points.tolist() for points in found]
