"""Features, distances and timing."""
