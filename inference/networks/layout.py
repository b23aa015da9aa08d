"""What the networks' columns and steps are. Code that runs without torch reads this."""

from ..rates import FRAME_SAMPLES
from ..windows import Windows

MOUTH = tuple(
    """
    jawOpen mouthFunnel mouthPucker mouthSmile mouthStretch mouthDimple mouthFrown mouthLowerDown
    mouthUpperUp mouthPress mouthRollLower mouthRollUpper mouthShrugLower mouthShrugUpper
    """.split()
)
"""The decoder's outputs. Each moves the left and the right shape, where there are two."""
BROWS = ("browInnerUp", "browOuterUp", "browDown")
FACE = (*MOUTH, *BROWS, "nod", "turn", "tilt")
"""What the denoiser moves."""
LIPS, UPPER = slice(len(MOUTH)), slice(len(MOUTH), None)
HEAD = slice(len(MOUTH) + len(BROWS), None)
TOKEN = 4
"""The denoiser works on this many frames at a time."""

ENCODER_WINDOWS = Windows(longest=400, overlap=30)
DECODER_WINDOWS = Windows(longest=200, overlap=30, batch=2)

STEP_FRAMES, AHEAD_FRAMES = 4, 8
"""Each step of a stream settles the first number of frames, and looks at the second beyond."""
STEP_SAMPLES = STEP_FRAMES * FRAME_SAMPLES
STEP_SPECTRA = 2 * (STEP_FRAMES + AHEAD_FRAMES) + 1
BEHIND_SAMPLES = 480
AHEAD_SAMPLES = (STEP_FRAMES + AHEAD_FRAMES - 1) * FRAME_SAMPLES + 360
"""A step hears this far round its first frame's centre: as far as its outermost spectra reach."""
WINDOW_SAMPLES = BEHIND_SAMPLES + AHEAD_SAMPLES
PRIMER_FRAMES = 100
DECODER_SPAN = 100
"""A frame of the `streaming` decoder attends to this many, itself included."""
