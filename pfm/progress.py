"""Progress bars, on stderr."""

import sys
from typing import Any

from tqdm import tqdm


def progress(*arguments: Any, delay: float = 1, **options: Any) -> tqdm:
    """Stays hidden for short work, and redraws rarely in a log file."""
    options |= {"delay": delay, "mininterval": 0.2 if sys.stderr.isatty() else 10}
    return tqdm(*arguments, **options)
