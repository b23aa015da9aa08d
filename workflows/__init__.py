"""What a button or a command does, in short steps that a window can poll."""
