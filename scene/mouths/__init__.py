"""Add a Mouth, in Blender: reading a character for `mouths`, and building what that designs."""
