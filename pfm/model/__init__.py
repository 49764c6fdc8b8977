"""A model: its stages' networks, its sampler and its file."""
