# params.yaml says what to run: snakemake --config experiment=NAME
from pfm.study.scaffold import WORKFLOW


include: WORKFLOW / "rules/common.smk"
include: WORKFLOW / "rules/jobs.smk"
include: WORKFLOW / "rules/results.smk"


rule all:
    default_target: True
    input:
        driver.published,
    localrule: True
