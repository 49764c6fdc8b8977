"""The mathematics. Tensors in, tensors out, no files."""
