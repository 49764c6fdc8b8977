"""`pfm bench`: pfm beside its peers, timed in one run."""
