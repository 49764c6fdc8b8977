# snakemake --profile slurm [--config experiment=NAME]

# ---- Your cluster ----------------------------------------------------------------------------------
# To move artifacts and caches to scratch storage, set `storage` in params.yaml.

jobs: 64  # the most jobs in the queue at once
# precommand: module load cuda  # runs before each job

default-resources:
  # slurm_partition: gpu
  # slurm_account: my-project
  # qos: normal
  # gpu_model: a100
  gpu: 1  # 0 on a cluster without GPUs
  cpus_per_task: 4
  mem_mb: 16000
  runtime: 60  # minutes
  # Two minutes before its time is up, a job is told to write a checkpoint.
  slurm_extra: "'--signal=TERM@120'"

set-resources:
  train:
    runtime: 240  # a job that needs longer is submitted again, and goes on from its checkpoint
    # gpu: 2  # GPUs of one node that share each batch
  distill:
    runtime: 240

# ---- The same everywhere ---------------------------------------------------------------------------

executor: slurm
config: [experiment=paper]
latency-wait: 60
slurm-status-command: squeue  # sacct hangs where there is no accounting
slurm-init-seconds-before-status-checks: 10  # its default, 40, is longer than most jobs take
