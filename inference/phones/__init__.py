"""The phone HMM, and the timing of a script's words."""
