"""From channel values to keys, around the animator's own."""
