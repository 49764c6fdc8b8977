"""The failures that a user can act on. The command prints them without a traceback."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches


class PfmError(Exception):
    """Names a cause and its fix."""


class DivergedError(PfmError):
    """The numbers stopped being finite. Trying again would end the same way."""


class StoppedError(PfmError):
    """A signal ended training. Its checkpoint is written, and the same command resumes."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows 'unknown NAME'."""
    choices = list(known)
    if close := get_close_matches(name, choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(choices)}."


def explain(error: Exception) -> str | None:
    """The message for a failure that is not pfm's own fault."""
    if isinstance(error, PfmError):
        return str(error)
    if not isinstance(error, OSError) or not error.strerror:
        return None
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    fix = "Free some space and run the same command again." if full else "Check the path and its permissions."
    return f"{error.strerror}{f': {error.filename}' if error.filename else ''}. {fix}"
