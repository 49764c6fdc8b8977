import subprocess
from pathlib import Path

import pytest
import yaml
from helpers import wait_until
from studies import edit, plan, set_variants, shell, store, table

from pfm.history import read_history


def slurm_answers():
    """Only the test cluster: a real one needs an account, and is shared."""
    conf = Path("/etc/slurm/slurm.conf")
    ours = conf.exists() and "ClusterName=pfm\n" in conf.read_text()
    return ours and subprocess.run(["scontrol", "ping"], capture_output=True).returncode == 0


@pytest.mark.skipif(not slurm_answers(), reason="the test SLURM is not running; .ci/run starts it")
def test_the_workflow_survives_a_cancelled_training_job(new_study, command, tmp_path):
    set_variants({"linear": {"degree": 1}})
    edit({"storage": str(tmp_path / "scratch space"), "defaults.training.steps": 2000})
    profile = yaml.safe_load(Path("slurm/config.yaml").read_text())
    profile["default-resources"] |= {"gpu": 0, "cpus_per_task": 1, "mem_mb": 2000}
    profile |= {"slurm-init-seconds-before-status-checks": 1, "seconds-between-status-checks": 1}
    Path("slurm/config.yaml").write_text(yaml.safe_dump(profile))
    (job,) = plan().of_kind("train")

    with subprocess.Popen(["snakemake", "--profile", "slurm", "--config", "experiment=mini"]) as driver:
        try:
            wait_until(lambda: read_history(store().workspace(job.id)) or driver.poll() is not None)
            queue = shell("squeue", "--noheader", "--me", "--format=%i %k %Z").splitlines()
            (id,) = (line.split()[0] for line in queue if "rule_train" in line and line.endswith(str(Path.cwd())))
            states = {row["job"]: row["state"] for row in command("status", "--json").json()}
            shell("scancel", id)
            assert driver.wait(600) == 0
        finally:
            driver.terminate()
            subprocess.run(["scancel", "--me"])

    assert states[job.label] == "running"
    assert "resuming from step" in store().log(job.id).read_text()
    assert read_history(store().folder(job.id))[-1]["step"] == 2000
    assert table()["linear"]["status"] == "ok"
    assert not Path("artifacts").exists()
