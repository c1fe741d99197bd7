#!/bin/bash
# Joins the shards of a study; array.sh submits it. SPIDE names the program (build/spide).
#
#   sbatch jobs/merge.sbatch SHARD... --out STORE
#
#SBATCH --job-name=spide-merge
#SBATCH --mem-per-cpu=4G
#SBATCH --time=10
exec "${SPIDE:-build/spide}" merge "$@"
