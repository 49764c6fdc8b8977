"""Writing files whole or not at all, and naming them by their content."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pfm.errors import PfmError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch name for a file or folder, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        scratch = Path(folder, path.name)
        yield scratch
        if scratch.is_file():
            with scratch.open("rb") as written:
                os.fsync(written.fileno())
        elif path.is_dir():
            path.rename(Path(folder, f"{path.name}.replaced"))
        scratch.replace(path)


def check_output(given: str | os.PathLike[str], overwrite: bool, folder: bool = False) -> Path:
    """Refuses now, before the work, a result that could not or should not be written."""
    path = Path(given).expanduser()
    if path.exists() and path.is_dir() != folder:
        raise PfmError(f"{path} is a {'file' if folder else 'folder'}. Choose another name.")
    existing = list(path.iterdir()) if path.is_dir() else [path] * path.exists()
    if folder and not all(
        (file.name.startswith(".") and file.is_file()) or re.fullmatch(r"\d{6,}\.png", file.name) for file in existing
    ):
        raise PfmError(f"{path} holds files that are not samples. Choose a new folder.")
    if existing and not overwrite:
        raise PfmError(f"{path} already exists. Choose another name, or pass --overwrite to replace it.")
    parent = next(parent for parent in path.absolute().parents if parent.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise PfmError(f"{path} cannot be written: {parent} is not a folder that you may write in.")
    return path


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def digest(content: Any) -> str:
    """A short name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def array_digest(array: Any) -> str:
    """Of a NumPy array, or of None."""
    return "" if array is None else f"{array.shape} {hashlib.sha256(array.ravel()).hexdigest()}"


def cache_folder() -> Path:
    """Downloads and features that can be made again."""
    return Path(os.environ.get("PFM_CACHE", "~/.cache/pfm")).expanduser()


def copy_tree(source: Path, target: Path) -> None:
    with atomic(target) as scratch:
        shutil.copytree(source, scratch)
