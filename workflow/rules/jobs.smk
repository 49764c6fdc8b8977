from pfm.study.running import ESSENTIAL
from pfm.study.work import WORK

# prepare → train → sample → score → table and report. pfm/study/plan.py says what each job needs.
# Compute nodes may have no internet, and the light jobs are not worth a place in the queue.
LOGIN_NODE_KINDS = ["data", "weights", "model", "report"]


def of_job(kind, view):
    return lambda wildcards: view(driver.job(kind, wildcards.key))


def count_attempts(kind):
    return lambda wildcards, attempt: driver.note_attempt(driver.job(kind, wildcards.key), attempt)


def requested_gpus(wildcards, resources):
    return resources.get("gpu", 0)


for kind in WORK:

    rule:
        name:
            kind
        input:
            # A job's name says whether it is current. Timestamps do not.
            of_job(kind, lambda job: ancient(driver.needs(job))),
        output:
            touch(f"{STAMPS}/{kind}/{{key}}"),
        # The driver gives up a job that stops getting further. The Snakemake inside a cluster job must not retry.
        retries: 100_000 if workflow.is_main_process and kind not in ESSENTIAL else 0
        localrule: kind in LOGIN_NODE_KINDS
        threads: 1 if kind in LOGIN_NODE_KINDS else of_job(kind, lambda job: driver.threads(job, workflow.cores))
        resources:
            try_number=count_attempts(kind),
        params:
            id=of_job(kind, lambda job: job.id),
            label=of_job(kind, lambda job: job.label),
            gpus=0 if kind in LOGIN_NODE_KINDS else requested_gpus,
            # On a cluster, `threads` is capped by the login node's cores.
            cpus=lambda wildcards, resources, threads: resources.get("cpus_per_task", threads),
        message:
            "{params.label}"
        shell:
            "OMP_NUM_THREADS={params.cpus} exec {PYTHON:q} -m pfm job {params.id} --gpus {params.gpus}"
