"""From sources of images to one prepared array."""
