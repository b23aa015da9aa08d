"""Scripts as people have them: files, names, and directions in parentheses. No bpy."""
