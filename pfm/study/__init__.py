"""An experiment as a graph of jobs, each with a folder named by what determines it. Snakemake schedules them."""
