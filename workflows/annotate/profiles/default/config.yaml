# Snakemake reads this by itself. A job that was cut off is run again without asking.
rerun-incomplete: true
