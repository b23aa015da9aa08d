"""Clean speech in other voices and places, so that the networks hold up on any recording."""
