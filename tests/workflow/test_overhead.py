from pfm.bench.cases import Case
from pfm.bench.workflow import time_workflow


def test_the_jobs_times_are_part_of_the_workflows():
    row = time_workflow(Case(images=40, side=8, degree=2, steps=2))
    assert 0 < row["its jobs, s"] < row["snakemake, s"]
