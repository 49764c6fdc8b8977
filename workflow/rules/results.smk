rule results:
    input:
        ancient(STAMPS / driver.plan.report.id),
    output:
        touch(driver.published),
    localrule: True
    message:
        "copy the table, the report and the models to results/"
    shell:
        "{PYTHON:q} -m pfm publish"


# What dvc.yaml asks for.
rule versioned:
    input:
        driver.published,
    localrule: True
    message:
        "copy the experiment to versioned/"
    shell:
        "{PYTHON:q} -m pfm export"
