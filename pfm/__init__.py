"""Polynomial Flow Matching: images drawn part by part along a polynomial path."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pfm.errors import PfmError

if TYPE_CHECKING:
    from pfm.api import TrainedModel, load, score, train
    from pfm.flow.matcher import PolynomialFlowMatcher
    from pfm.nets import Backbone, Layout

__all__ = ["Backbone", "Layout", "PfmError", "PolynomialFlowMatcher", "TrainedModel", "load", "score", "train"]

_MODULES = {"PolynomialFlowMatcher": "pfm.flow.matcher", "Backbone": "pfm.nets", "Layout": "pfm.nets"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that planning and --help never wait for torch."""
    if name not in __all__:
        raise AttributeError(f"module 'pfm' has no attribute '{name}'")
    return getattr(import_module(_MODULES.get(name, "pfm.api")), name)
