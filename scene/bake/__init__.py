"""From a take to the value of each channel on each frame."""
