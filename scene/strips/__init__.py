"""Sound strips: what they play, and when."""
