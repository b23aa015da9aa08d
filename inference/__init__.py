"""Sound to a Performance. This runs in the worker, never in Blender's process."""
