"""What a user can set. Nothing here imports torch, so that planning and --help answer at once."""
