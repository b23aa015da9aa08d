"""Blender data in and out. The one home of differences between Blender versions."""
