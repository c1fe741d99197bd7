#!/bin/bash
# Submits a study as a job array of N shards, each of which requeues itself until it is done, and a job
# that then merges them into results/<scenario name>.h5.
set -euo pipefail

usage() {
    echo "Usage: $0 [--SBATCH-OPTION=VALUE]... N SCENARIO [SPIDE_MPI OPTIONS, but not --store or --shard]" >&2
    exit 2
}

sbatch_options=()
while [[ ${1:-} == --*=* ]]; do
    sbatch_options+=("$1")
    shift
done
[[ $# -ge 2 && $1 =~ ^[1-9][0-9]*$ ]] || usage
n_shards=$1
shift
for word in "$@"; do
    [[ $word != --store* && $word != --shard* ]] || usage
done

jobs=$(dirname "$0")
name=$(basename "$1")
name=${name%.*}
shards=()
for ((i = 1; i <= n_shards; i++)); do shards+=("results/$name-shard$i.h5"); done

array=$(SPIDE_SHARDS=$n_shards sbatch --parsable --export=ALL --ntasks=1 "${sbatch_options[@]}" \
    --array="1-$n_shards" "$jobs/study.sbatch" "$@")
array=${array%;*}
# afterany, so that a shard with a failed job does not hold back all the other results.
merge=$(sbatch --parsable "${sbatch_options[@]}" --ntasks=1 --cpus-per-task=1 --dependency="afterany:$array" \
    "$jobs/merge.sbatch" "${shards[@]}" --out "results/$name.h5")
echo "Submitted array $array, and job ${merge%;*} to merge it into results/$name.h5"
