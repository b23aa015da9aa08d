"""Face motion with no rig and no model: the Performance, its mixing and its file formats."""
