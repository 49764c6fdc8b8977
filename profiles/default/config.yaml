# Snakemake reads this for every run in this folder.
cores: all
quiet: [host, reason]
scheduler: greedy
# pfm knows what is current by name, and holds its own lock, which ends with the process.
rerun-triggers: [mtime]
rerun-incomplete: true
nolock: true
