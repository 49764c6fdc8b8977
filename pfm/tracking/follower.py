"""The process that keeps MLflow up to date while a run goes on."""

import logging
import subprocess
import sys
import time
from contextlib import suppress
from select import select

from pfm.errors import PfmError
from pfm.study.plan import TIMED_KINDS, Plan
from pfm.study.store import Store
from pfm.tracking.records import register, team_server

log = logging.getLogger(__name__)

POLL_SECONDS = 5
# After the run, the follower goes on trying a server that is down for this long.
PATIENCE_SECONDS = 24 * 3600
RETRY_SECONDS = 10


class Follower:
    """The driver's end of the process. Closing its input tells it that the run is over."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        register(self.plan)
        file = Store(self.plan.storage).log("mlflow")
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as output:
            command = [sys.executable, "-m", "pfm", "follow"]
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
            )

    def finish(self) -> None:
        if self.process is None:
            return
        try:
            self.process.communicate(timeout=10 if team_server() else 120)
        except subprocess.TimeoutExpired:
            print("MLflow has not received everything yet; sending goes on in the background.", file=sys.stderr)
        if self.process.returncode:
            print("MLflow could not be updated. `pfm track` tries again and says why.", file=sys.stderr)


def follow(plan: Plan) -> None:
    from pfm.tracking.mirror import Mirror

    store = Store(plan.storage)
    mirror = Mirror(store)
    while not select([sys.stdin], [], [], POLL_SECONDS)[0]:
        # A job that measures time must have the machine to itself.
        if not any(store.is_locked(job.id) for job in plan.of_kind(*TIMED_KINDS)):
            with suppress(PfmError):
                mirror.update()
    deadline = time.monotonic() + (PATIENCE_SECONDS if team_server() else 0)
    while True:
        try:
            mirror.update()
            return log.info("MLflow is up to date.")
        except PfmError as error:
            log.warning("%s", error)
            if time.monotonic() > deadline or not store.root.exists():
                raise
        time.sleep(RETRY_SECONDS)
