"""What a character says in a scene, and all that the animator has done to it."""
