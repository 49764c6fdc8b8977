"""Making a study folder."""

import shutil
from pathlib import Path

from pfm.errors import PfmError
from pfm.study.source import PACKAGE

# A wheel carries the checkout's own files in pfm/template (see pyproject.toml).
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
WORKFLOW = TEMPLATE / "workflow"

FILES = (
    "Snakefile",
    "params.yaml",
    "dvc.yaml",
    ".gitignore",
    ".dvc/config",
    ".dvc/.gitignore",
    "profiles/default/config.yaml",
    "slurm/config.yaml",
    "workflow/plots/curves.json",
)


def create_study(folder: Path) -> list[str]:
    """Returns the files that were already there, which stay as they are."""
    if folder.is_file():
        raise PfmError(f"{folder} is a file. Name a folder.")
    existing = [name for name in FILES if (folder / name).exists()]
    for name in [name for name in FILES if name not in existing]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / name, folder / name)
    _start_repository(folder)
    return existing


def _start_repository(folder: Path) -> None:
    """DVC needs git for its experiments and its diffs."""
    from dulwich.errors import NotGitRepository
    from dulwich.repo import Repo

    try:
        Repo.discover(folder.resolve()).close()
    except NotGitRepository:
        Repo.init(folder.resolve()).close()
