"""Where jobs keep their work. Neither Snakemake nor DVC ever writes or deletes here."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pfm.errors import PfmError
from pfm.files import read_json, write_json
from pfm.study.source import DECIDED_BY

RECORD = "job.json"
FAILURE = "failure.json"


@dataclass(frozen=True)
class Store:
    """A job works in ID.partial, which is renamed to ID once it is whole."""

    root: Path

    def folder(self, id: str) -> Path:
        return self.root / id

    def workspace(self, id: str) -> Path:
        return self.root / f"{id}.partial"

    def log(self, id: str) -> Path:
        return self.root / "logs" / f"{id}.log"

    def latest(self, id: str) -> Path:
        """Where the job's files are now."""
        return self.folder(id) if self.folder(id).exists() else self.workspace(id)

    def ids(self) -> list[str]:
        """Of all jobs here, finished or not."""
        folders = (folder for kind in DECIDED_BY for folder in self.root.glob(f"{kind}/[!.]*"))
        return sorted({f"{folder.parent.name}/{folder.stem}" for folder in folders})

    def finished(self, id: str) -> bool:
        """A file that is missing or cut short makes its job unfinished again."""
        folder = self.folder(id)
        try:
            sizes = read_json(folder / RECORD)["sizes"]
            return all((folder / name).stat().st_size == size for name, size in sizes.items())
        except FileNotFoundError, ValueError:
            return False

    def record(self, id: str) -> dict[str, Any]:
        return read_json(self.latest(id) / RECORD)

    def begin(self, id: str, record: dict[str, Any]) -> Path:
        self.discard(id)
        write_json(self.workspace(id) / RECORD, record)
        return self.workspace(id)

    def finish(self, id: str, seconds: float) -> None:
        workspace = self.workspace(id)
        for leftover in workspace.glob(".writing-*"):
            shutil.rmtree(leftover)
        sizes = {file.name: file.stat().st_size for file in workspace.iterdir() if file.suffix != ".checkpoint"}
        del sizes[RECORD]
        write_json(workspace / RECORD, self.record(id) | {"sizes": sizes, "seconds": seconds})
        workspace.rename(self.folder(id))
        for checkpoint in self.folder(id).glob("*.checkpoint"):
            checkpoint.unlink()

    def discard(self, id: str) -> None:
        shutil.rmtree(self.folder(id), ignore_errors=True)

    def fail(self, id: str, message: str, permanent: bool = False) -> None:
        write_json(self.workspace(id) / FAILURE, {"message": message, "permanent": permanent})

    def failure(self, id: str) -> str | None:
        file = self.workspace(id) / FAILURE
        return read_json(file)["message"] if file.exists() else None

    def forgive(self, id: str) -> None:
        """Lets a failed job try again, unless that would end the same way."""
        file = self.workspace(id) / FAILURE
        if file.exists() and not read_json(file)["permanent"]:
            file.unlink()

    def lock(self, name: str) -> FileLock:
        """The kernel holds it, so it ends with its process or its node."""
        return FileLock(self.root / "locks" / f"{name.replace('/', '-')}.lock")

    def is_locked(self, name: str) -> bool:
        lock = self.lock(name)
        if not Path(lock.lock_file).exists():
            return False
        try:
            with lock.acquire(timeout=0):
                return False
        except Timeout:
            return True

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """One run, prune or keep at a time."""
        lock = self.lock("driver")
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            raise PfmError(f"Another run is using {self.root}. Wait for it to end; `pfm status` shows it.") from None
        try:
            yield
        finally:
            lock.release()
