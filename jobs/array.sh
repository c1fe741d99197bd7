#!/bin/bash
# Submits a study as a job array of N shards, each of which requeues itself until it is done, and a job
# that then merges them into results/<scenario name>.h5. More shards than one array may hold go into several.
set -euo pipefail

usage() {
    echo "Usage: $0 [--SBATCH-OPTION=VALUE]... N SCENARIO [SPIDE_MPI OPTIONS, but not --store or --shard]" >&2
    exit 2
}

# Prints how many tasks, counted from 1, this cluster allows in one array.
largest_array() {
    local config size=1000
    config=$(scontrol show config) || config=
    if [[ $config =~ MaxArraySize\ *=\ *([0-9]+) ]]; then size=$((BASH_REMATCH[1] - 1)); fi
    if [[ $config =~ max_array_tasks=([0-9]+) ]] && ((BASH_REMATCH[1] < size)); then size=${BASH_REMATCH[1]}; fi
    echo "$size"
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

size=$(largest_array)
if ((size < 1)); then
    echo "This cluster allows no job arrays. Run the study as one job: sbatch $jobs/study.sbatch $*" >&2
    exit 2
fi

# afterany, so that a shard with a failed job does not hold back all the other results.
dependency=afterany
for ((offset = 0; offset < n_shards; offset += size)); do
    n_tasks=$((n_shards - offset < size ? n_shards - offset : size))
    # An argument reaches the tasks whatever --export says, which a variable does not.
    array=$(sbatch --parsable --ntasks=1 "${sbatch_options[@]}" --array="1-$n_tasks" \
        "$jobs/study.sbatch" --shards="$offset/$n_shards" "$@")
    dependency+=:${array%;*}
    echo "Submitted array ${array%;*} for shards $((offset + 1)) to $((offset + n_tasks))"
done
merge=$(sbatch --parsable "${sbatch_options[@]}" --ntasks=1 --cpus-per-task=1 --dependency="$dependency" \
    "$jobs/merge.sbatch" "${shards[@]}" --out "results/$name.h5")
echo "Submitted job ${merge%;*} to merge them into results/$name.h5"
