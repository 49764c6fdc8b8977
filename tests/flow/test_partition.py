import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pfm.flow.noise import image_noise
from pfm.flow.partition import Grid

small = st.integers(1, 8)


@settings(deadline=None, max_examples=40)
@given(small, small, small, small)
def test_parts_are_blocks_in_reading_order_and_join_again(rows, columns, height, width):
    images = torch.randn(2, 3, rows * height, columns * width)
    parts = Grid(rows, columns).split(images)
    blocks = [block for strip in images.split(height, 2) for block in strip.split(width, 3)]
    assert torch.equal(parts, torch.stack(blocks, dim=1))
    assert torch.equal(Grid(rows, columns).join(parts), images)


@settings(deadline=None, max_examples=40)
@given(st.integers(0, 200), st.integers(1, 100))
def test_an_images_noise_does_not_depend_on_its_batch(start, count):
    cpu, shape = torch.device("cpu"), (4, 1, 8, 32)
    assert torch.equal(image_noise(7, start, count, shape, cpu), image_noise(7, 0, 300, shape, cpu)[start:][:count])
