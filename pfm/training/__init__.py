"""Losses, the loop that lowers them, and its checkpoints."""
