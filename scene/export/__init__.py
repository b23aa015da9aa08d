"""A scene and its takes as files for other programs."""
