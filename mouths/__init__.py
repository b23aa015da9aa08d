"""Add a Mouth, in numpy: finding a face on any mesh, and making the shapes that move it.

Most of it works in a face's own space, which `marks.Frame` leads to: +X is the character's left,
+Y up and +Z forward, in mm of a face whose mouth is 50 mm wide.
"""
