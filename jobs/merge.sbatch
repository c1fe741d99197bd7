#!/bin/bash
# Joins the shards of a study; array.sh submits it.
# SPIDE names the program: by default build/spide, or else spide on the PATH.
#
#   sbatch jobs/merge.sbatch SHARD... --out STORE
#
#SBATCH --job-name=spide-merge
#SBATCH --mem-per-cpu=4G
#SBATCH --time=10
: "${SPIDE:=$(PATH=build:$PATH command -v spide)}"
exec "${SPIDE:?spide is neither in build/ nor on the PATH. Set this variable to it.}" merge "$@"
