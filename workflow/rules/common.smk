import sys

from pfm.driver import STAMPS, Driver

driver = Driver.for_workflow(config, workflow.is_main_process, workflow.dryrun)
PYTHON = sys.executable


wildcard_constraints:
    key="[0-9a-f-]+",


onstart:
    driver.start()


onsuccess:
    driver.end()
