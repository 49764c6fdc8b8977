"""The MLflow UI, on loopback."""

import os
import sys
from typing import NoReturn

from pfm.study.store import Store
from pfm.tracking.records import local_folder, tracking_uri


def serve(store: Store, port: int) -> NoReturn:
    # Its job runners would add nine processes and 2 GB.
    settings = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    options = [
        "--host=127.0.0.1",
        f"--port={port}",
        "--workers=1",
        f"--backend-store-uri={tracking_uri(store)}",
    ]
    os.chdir(local_folder(store))
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", "server", *options], os.environ | settings)
