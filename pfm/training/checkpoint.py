"""The state of a training run, saved so that any device can go on from it."""

import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from pfm.files import atomic

log = logging.getLogger(__name__)


@dataclass
class State:
    live: nn.Module
    average: nn.Module
    optimizer: torch.optim.Optimizer
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        """Keeps the checkpoint before this one too, in case this one is damaged later."""
        tensors = self._weights().state_dict()
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{index}.{name}": moment for name, moment in moments.items()}
        progress = json.dumps({"step": self.step, "seconds": self.seconds, "history": self.history})
        with atomic(folder / f"{self.step:09}.checkpoint") as scratch:
            scratch.write_bytes(save({name: t.contiguous() for name, t in tensors.items()}, {"progress": progress}))
        for old in checkpoints(folder)[2:]:
            old.unlink()

    def resume(self, folder: Path) -> None:
        for file in checkpoints(folder):
            try:
                self._load(file)
            except SafetensorError:
                log.warning("%s is damaged; going back to an earlier step", file)
                file.unlink(missing_ok=True)
            else:
                log.info("resuming from step %d", self.step)
                return

    def _load(self, file: Path) -> None:
        with safe_open(file, "pt") as stored:
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
            vars(self).update(json.loads(stored.metadata()["progress"]))
        parameters = self.optimizer.param_groups[0]["params"]
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key in [key for key in tensors if key.startswith("optimizer.")]:
            _, index, name = key.split(".")
            moment = tensors.pop(key)
            # Fused Adam reads moments in their parameter's memory layout.
            layout = torch.empty_like(parameters[int(index)] if moment.ndim else moment)
            moments.setdefault(int(index), {})[name] = layout.copy_(moment)
        self._weights().load_state_dict(tensors)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})

    def _weights(self) -> nn.Module:
        return nn.ModuleDict({"live": self.live, "average": self.average})


def checkpoints(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder.glob("*.checkpoint"), reverse=True)
