"""Finding a source of images without reading it."""

import os
from pathlib import Path

from pfm.errors import PfmError
from pfm.files import digest, file_digest

NAMED = ("digits", "mnist", "cifar10")
# Hidden by the systems that make them, though their names have no dot.
THUMBNAIL_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def locate(source: str | os.PathLike[str]) -> Path | None:
    """The source's file or folder, or None for a named data set. What is on disk comes first."""
    path = Path(source).expanduser()
    if path.exists():
        return path
    if source not in NAMED:
        raise PfmError(f"{source} does not exist. Give a folder, a .npy or .npz file, or one of: {', '.join(NAMED)}.")
    return None


def visible_files(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            raise PfmError(f"{parent} leads to {real} a second time, so its images would repeat. Remove the link.")
        seen.add(real)
        folders[:] = [name for name in folders if not name.startswith(".") and name not in THUMBNAIL_FOLDERS]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def fingerprint(source: str) -> str:
    """Names a source by its content, so that moving it changes nothing and editing it does."""
    if (path := locate(source)) is None:
        return source
    if path.is_file():
        return digest(file_digest(path))
    return digest({file.relative_to(path).as_posix(): file_digest(file) for file in visible_files(path)})
