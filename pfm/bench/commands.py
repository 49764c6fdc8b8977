"""Running a whole command, as a user would, for its time and its peak memory."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

from pfm.errors import PfmError


@dataclass(frozen=True)
class Finished:
    stdout: str
    seconds: float
    peak_megabytes: float


def run_python(*arguments: object, **environment: str) -> Finished:
    started, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        assert process.stdout
        stdout = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise PfmError(f"This command failed, for the reason above: {' '.join(command)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Finished(stdout, time.perf_counter() - started, usage.ru_maxrss * unit / 1e6)
