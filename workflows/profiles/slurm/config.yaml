# snakemake --profile workflows/profiles/slurm ...
# It needs snakemake-executor-plugin-slurm 2.0.1 or later, which the workflows extra installs.
# The rules declare their threads and memory. If your site needs them, add slurm_account and
# slurm_partition to the default resources.
executor: slurm
jobs: 100
retries: 1
keep-going: true
latency-wait: 60
default-resources:
  runtime: 240
