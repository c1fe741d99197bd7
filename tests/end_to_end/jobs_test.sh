#!/usr/bin/env bash
# Runs the scripts of jobs/ with stand-ins for Slurm and for both programs.
# shellcheck disable=SC2016 # The stand-ins expand their own variables.
set -euo pipefail
tests=$(realpath "$(dirname "$0")")
jobs=$tests/../../jobs
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
mkdir build
PATH=$tests/slurm:$PATH
unset SPIDE SPIDE_MPI SPIDE_MAX_REQUEUES "${!SLURM_@}"

# program NAME BODY
program() {
    printf '#!%s\n%s\n' "$BASH" "$2" >"build/$1"
    chmod +x "build/$1"
}

# expect ACTUAL EXPECTED
expect() {
    [[ $1 == "$2" ]] || {
        printf 'line %s: expected\n%s\nbut got\n%s\n' "${BASH_LINENO[0]}" "$2" "$1"
        exit 1
    }
}

# outcome BODY: with that for spide_mpi, prints the status of study.sbatch, and its id if it requeued itself.
outcome() {
    program spide_mpi "$1"
    : >requeued
    local status=0
    (SLURM_JOB_ID=7 BATCH_SHELL=$BASHPID exec bash "$jobs/study.sbatch" study.json >log 2>&1) || status=$?
    echo "$status$(sed 's/^/, requeued /' requeued)"
}

# What spide_mpi returns decides, even if a job's process ran out of memory on the way.
for step in plain oom; do
    export SLURM_STAND_IN_STEP=$step
    for final in 0 1 2; do expect "$(outcome "exit $final")" "$final"; done
    expect "$(outcome 'exit 75')" '75, requeued 7'
    expect "$(outcome 'kill -KILL $$')" '137, requeued 7'
done
unset SLURM_STAND_IN_STEP

# Where rank 0 was killed, another rank can only tell of bad input.
expect "$(SLURM_STAND_IN_STEP=killed outcome 'exit 1')" '137, requeued 7'
expect "$(SLURM_STAND_IN_STEP=killed outcome 'exit 2')" 2

# Another try would not help, or is not wanted.
expect "$(SLURM_STAND_IN_STEP=refused outcome 'exit 0')" 2
expect "$(SPIDE_MPI=./missing outcome 'exit 0')" 127
expect "$(SLURM_STAND_IN_STATE=COMPLETING outcome 'exit 75')" 75
expect "$(SLURM_RESTART_COUNT=20 outcome 'exit 75')" 75

# The warning of the time limit reaches spide_mpi, which is then waited for.
expect "$(outcome 'trap "sleep 0.2; exit 75" USR1
                   for _ in {1..300}; do kill -USR1 "$BATCH_SHELL"; sleep 0.1; done')" '75, requeued 7'
expect "$(find . -name '.spide-status*')" ''

# array ARGUMENTS OF array.sh...: prints the arguments of each run of the two programs.
array() {
    rm -f submitted requeued
    : >calls
    "$jobs/array.sh" "$@" >log 2>&1 || cat log
    cat calls
}
program spide_mpi 'printenv PATH >/dev/null && echo "$*" >>calls'
program spide 'echo "$*" >>calls'
five_shards="$(printf 'a.json --threads 1 --shard %s/5\n' {1..5})
merge $(printf 'results/a-shard%s.h5 ' {1..5})--out results/a.h5"

expect "$(array 5 a.json --threads 1)" "$five_shards"
expect "$(array --export=NONE 5 a.json --threads 1)" "$five_shards"

# Shards beyond a limit on arrays go into further arrays, all of which the merge waits for.
expect "$(SLURM_STAND_IN_ARRAY_SIZE=3 array 5 a.json --threads 1)" "$five_shards"
expect "$(grep -Eo -- '--(array|dependency)=\S*' submitted | xargs)" \
    '--array=1-2 --array=1-2 --array=1-1 --dependency=afterany:1:2:3'
expect "$(SLURM_STAND_IN_SCHEDULER=defer,max_array_tasks=4 array 5 a.json --threads 1)" "$five_shards"
expect "$(grep -o -- '--array=\S*' submitted | xargs)" '--array=1-4 --array=1-1'
expect "$(SLURM_STAND_IN_ARRAY_SIZE=0 array 5 a.json | cut -d. -f1)" 'This cluster allows no job arrays'

# A task requeues itself alone.
program spide_mpi '[[ $* != *2/3 ]] || exit 75'
array 3 a.json >/dev/null
expect "$(<requeued)" 1_2
