import numpy as np
import pytest
import torch
from PIL import Image

from pfm.data import arrays, large
from pfm.data.sources import load_for_training, load_images
from pfm.errors import PfmError

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 8, 6, 3), np.uint8)
FIRST = PIXELS.transpose(0, 3, 1, 2)


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "array", [PIXELS, FIRST, np.asfortranarray(PIXELS), PIXELS / 255, FIRST / 127.5 - 1, PIXELS.astype(">i8")]
)
def test_the_usual_layouts_and_ranges(array, save, tmp_path):
    with (tmp_path / "data").open("wb") as file:
        save(file, array)
    assert np.array_equal(load_images(tmp_path / "data").images, PIXELS)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_large_archives_are_mapped(save, tmp_path, monkeypatch):
    for module in (arrays, large):
        monkeypatch.setattr(module, "IN_MEMORY_BYTES", 100)
    save(tmp_path / "data.npz", labels=np.arange(5), images=PIXELS)
    images = load_images(tmp_path / "data.npz").images
    assert isinstance(images, np.memmap) and np.array_equal(images, PIXELS)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (PIXELS / 16, "range is ambiguous"),
        (PIXELS / 255 - 0.02, "range is ambiguous"),
        (PIXELS.astype(np.uint16), "range is ambiguous"),
        (np.full((2, 8, 8), np.nan), "NaN"),
        (PIXELS[:, :3], "layout is unknown or ambiguous"),
        (PIXELS[0], "layout is unknown or ambiguous"),
        (PIXELS[:0], "layout is unknown or ambiguous"),
        (np.array([{}]), "of numbers"),
    ],
)
def test_what_could_be_read_two_ways_is_refused(array, cause, tmp_path):
    np.savez(tmp_path / "odd.npz", images=array)
    with pytest.raises(PfmError, match=f"odd.npz.*{cause}"):
        load_images(tmp_path / "odd.npz")


def test_tensors_and_torch_data_sets():
    tensor = torch.from_numpy(FIRST) / 255
    assert np.array_equal(load_for_training(tensor.requires_grad_()).images, PIXELS)
    data = load_for_training(torch.utils.data.TensorDataset(tensor, torch.tensor([0, 1, 1, 0, 1])))
    assert np.array_equal(data.images, PIXELS) and data.class_sizes() == {"0": 2, "1": 3}
    assert load_for_training([(Image.fromarray(pixels), 0) for pixels in PIXELS]).shape == (3, 32, 32)


def test_mnist_from_a_folder_of_its_four_files(real_data, tmp_path):
    data = load_images(real_data / "mnist")
    assert (data.images.shape, len(data.test_labels), data.labels[:3].tolist()) == (
        (60000, 28, 28, 1),
        10000,
        [5, 0, 4],
    )
    for file in (real_data / "mnist").iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes()[:3000])
    with pytest.raises(PfmError, match="cut short"):
        load_images(tmp_path)
