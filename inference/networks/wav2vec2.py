"""What the encoder keeps of wav2vec2's shape. Only training needs that model itself."""

WIDTH = 768
LAYERS = 4
"""Later layers hold letters more than lips."""
FIRST_MIXED_LAYER = 2
"""The features are the mean of the outputs from this layer on."""
