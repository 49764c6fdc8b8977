import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from pfm.data import large
from pfm.data.sources import load_images
from pfm.errors import PfmError

RNG = np.random.default_rng(0)
COLOUR = Image.fromarray(RNG.integers(0, 256, (6, 9, 3), np.uint8)).resize((60, 40), Image.Resampling.BICUBIC)
GREY = COLOUR.convert("L")
PALETTE = COLOUR.quantize(50)
TURNED = Image.Exif()
TURNED[0x0112] = 6


@pytest.fixture
def read(tmp_path):
    def read_one(image, name, size=(16, 16), **options):
        (folder := tmp_path / f"of {name}").mkdir()
        image.save(folder / name, **options)
        return load_images(folder, size).images[0].astype(int)

    return read_one


@pytest.mark.parametrize(
    ("image", "name", "options", "twin"),
    [
        (COLOUR, "é à.BMP", {}, COLOUR),
        (COLOUR, "a.WebP", {"lossless": True}, COLOUR),
        (COLOUR.convert("CMYK"), "a.tiff", {}, COLOUR),
        (COLOUR.convert("RGBA"), "a.png", {}, COLOUR),
        (Image.new("RGBA", (20, 20), (9, 80, 7, 0)), "a.png", {}, Image.new("L", (20, 20), 255)),
        (PALETTE, "a.gif", {}, PALETTE.convert("RGB")),
        (GREY.convert("RGB"), "a.png", {}, GREY),
        (GREY.convert("LA"), "a.png", {}, GREY),
        (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), "a.png", {}, GREY),
        (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), "a.tif", {}, GREY),
        (COLOUR.rotate(90, expand=True), "a.png", {"exif": TURNED}, COLOUR),
        (COLOUR.rotate(90, expand=True), "a.tif", {"exif": TURNED}, COLOUR),
    ],
)
def test_a_file_gives_the_pixels_of_its_clean_twin(image, name, options, twin, read):
    assert np.array_equal(read(image, name, **options), read(twin, "twin.png"))


def test_a_large_jpeg_decoded_small_is_its_full_decoding(read):
    COLOUR.resize((3001, 2003)).save(packed := io.BytesIO(), "JPEG")
    twin = read(Image.open(packed), "twin.bmp", (32, 32))
    assert abs(read(COLOUR.resize((3001, 2003)), "a.jpg", (32, 32)) - twin).max() <= 2


def test_pictures_are_centre_cropped_and_antialiased(read):
    stripes = np.tile(np.array([0, 254], np.uint8), (64, 64))
    stripes[:, :20] = stripes[:, -20:] = 0
    assert abs(read(Image.fromarray(stripes), "a.png", (8, 8)) - 127).max() <= 2


def test_pngsuite_as_imagemagick_reads_it(real_data):
    if not shutil.which("convert"):
        pytest.skip("ImageMagick is not installed")
    files = sorted((real_data / "pngsuite").glob("*.png"))
    plain = ["-set", "colorspace", "sRGB", "-background", "white", "-alpha", "remove", "-depth", "8", "rgb:-"]
    stream = io.BytesIO(subprocess.run(["convert", *files, *plain], capture_output=True, check=True).stdout)
    wrong = []
    for file in files:
        ours = load_images(file, channels=3).images.ravel().astype(int)
        if abs(ours - np.frombuffer(stream.read(ours.size), np.uint8)).max() > 2:
            wrong.append(file.name)
    assert len(files) > 150 and not wrong


def test_every_exif_orientation_shows_one_scene(real_data):
    images = load_images(real_data / "exif-orientation", (32, 32)).images.astype(int)
    assert len(images) == 9 and abs(images - images[1]).mean((1, 2, 3)).max() < 2


def test_photographs_in_class_folders(real_data, monkeypatch):
    data = load_images(real_data / "flowers", (24, 32))
    assert data.images.shape == (200, 24, 32, 3)
    assert len(data.class_sizes()) == 5 and "daisy" in data.class_sizes()
    monkeypatch.setattr(large, "IN_MEMORY_BYTES", 0)
    mapped = load_images(real_data / "flowers", (24, 32)).images
    assert isinstance(mapped, np.memmap) and np.array_equal(mapped, data.images)


def test_hidden_and_other_files_are_passed_over(tmp_path):
    for name in ("cats/deep/a.JPG", "dogs/b.png", ".git/c.png", "dogs/._b.png", "__MACOSX/d.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        COLOUR.save(tmp_path / name)
    (tmp_path / "Thumbs.db").write_text("not an image")
    assert load_images(tmp_path, (8, 8)).class_sizes() == {"cats": 1, "dogs": 1}


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("cut.png", lambda file: file.write_bytes(file.with_name("fine.png").read_bytes()[:300]), "truncated"),
        ("empty.jpg", lambda file: file.touch(), "cannot be read"),
        ("phone.HEIC", lambda file: file.write_bytes(bytes(99)), "cannot be read"),
        ("pages.tif", lambda file: COLOUR.save(file, save_all=True, append_images=[COLOUR]), "several pages"),
        ("huge.pgm", lambda file: file.write_bytes(b"P5 20000 20000 255 "), "exceeds limit"),
        ("loop", lambda file: file.symlink_to(file.parent), "a second time"),
    ],
)
def test_nothing_is_dropped_silently(name, write, cause, tmp_path):
    COLOUR.save(tmp_path / "fine.png")
    write(tmp_path / name)
    with pytest.raises(PfmError, match=f"{name}.*{cause}"):
        load_images(tmp_path, (8, 8))
