"""From videos and speech to the files in `weights/`."""
