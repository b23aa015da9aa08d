"""Every rate and size in time, from two constants."""

from ..motion.performance import RATE

SAMPLE_RATE = 16_000
FRAME_SAMPLES = SAMPLE_RATE // RATE
"""Frame i of any feature is centred on sample i * FRAME_SAMPLES."""


def frame_count(sample_count: int) -> int:
    """How many frames it takes to hold every sample."""
    return -(-sample_count // FRAME_SAMPLES)
