"""Users' own backbones, paths and partitions, which settings name as `module:name`."""

import pkgutil
import re
import sys
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pfm.errors import PfmError, suggest


def is_plugin(name: str) -> bool:
    return re.fullmatch(r"[^\W\d][\w.]*:[^\W\d][\w.]*", name) is not None


def plugin_name(given: Any) -> Any:
    """Lets Python pass the class or function itself."""
    return f"{given.__module__}:{given.__qualname__}" if callable(given) else given


def known_or_plugin(given: Any, what: str, known: Collection[str]) -> str:
    """Checks a name, and imports nothing."""
    name = str(plugin_name(given))
    if "<" in name:
        raise ValueError(f"define your {what} at the top level of a module, so that a saved model can name it.")
    if name not in known and not is_plugin(name):
        raise ValueError(f"unknown {what} '{name}'. {suggest(name, known)} Your own is named as module:name.")
    return name


def load_plugin(name: str) -> Any:
    _search_here()
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise PfmError(f"{name} cannot be imported ({error}). Put its module in this folder, or install it.") from None


def module_file(module: str) -> Path:
    _search_here()
    try:
        spec = find_spec(module)
    except ImportError:
        spec = None
    if spec is None or spec.origin is None:
        raise PfmError(f"There is no module '{module}'. Put it in this folder, or install it.")
    return Path(spec.origin)


def _search_here() -> None:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
