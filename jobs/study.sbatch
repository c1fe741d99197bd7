#!/bin/bash
# Runs a study as one MPI job, which requeues itself until the study is done:
#
#   sbatch [SBATCH OPTIONS] jobs/study.sbatch SCENARIO [SPIDE_MPI OPTIONS]
#
# SPIDE_MPI names the program: by default build/spide_mpi, or else spide_mpi on the PATH.
# SPIDE_MAX_REQUEUES bounds the restarts (20).
# array.sh puts --shards=OFFSET/N before the scenario, so that task I of an array runs shard OFFSET + I of N.
#
#SBATCH --job-name=spide
#SBATCH --ntasks=256
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=1G
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

: "${SPIDE_MPI:=$(PATH=build:$PATH command -v spide_mpi)}"
: "${SPIDE_MPI:?spide_mpi is neither in build/ nor on the PATH. Set this variable to it.}"

job=$SLURM_JOB_ID
if [[ ${1:-} =~ ^--shards=([0-9]+)/([0-9]+)$ ]]; then
    # One task of an array has the id of the whole array, and must not requeue the others.
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    set -- "${@:2}" --shard "$((BASH_REMATCH[1] + SLURM_ARRAY_TASK_ID))/${BASH_REMATCH[2]}"
fi

# srun returns 1 once any process has been killed for lack of memory, whether that ended the run or only
# one job's process. So rank 0 leaves its own status in a file, where possible one that all nodes see.
status_file=$(mktemp "$PWD/.spide-status.XXXXXX" 2>/dev/null || mktemp) || exit
trap 'rm -f "$status_file"' EXIT

# run_rank STATUS_FILE COMMAND...
# shellcheck disable=SC2317 # The shells that srun starts call it.
run_rank() {
    # Slurm may signal only the tasks, and not their children.
    trap 'interrupted=true; kill -USR1 $! 2>/dev/null' USR1
    "${@:2}" &
    local status interrupted=true
    while $interrupted; do
        interrupted=false
        wait $!
        status=$?
    done
    # A bad launch ends every rank with 2, and the first to end has the others killed.
    if ((SLURM_PROCID == 0 || status == 2)); then echo "$status" >>"$1"; fi
    return "$status"
}

# "B:" sends the warning to this shell alone, which hears it only while in `wait`.
warned=false
trap 'warned=true' USR1

# Open MPI needs PMIx. From sbatch, srun inherits --export=NONE but not --cpus-per-task. Its own errors,
# such as an unknown --mpi, count as bad input.
SLURM_EXIT_ERROR=2 srun --mpi="${SLURM_MPI_TYPE:-pmix}" --export=ALL --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    --kill-on-bad-exit "$BASH" -c "$(declare -f run_rank); run_rank \"\$@\"" spide "$status_file" "$SPIDE_MPI" "$@" &
step=$!
wait "$step"
status=$?

if $warned; then
    kill -USR1 "$step"
    # A job that outlasts the warning is given up, so that there is still time to requeue.
    (sleep 75 && kill -TERM "$step") &
    watchdog=$!
    wait "$step"
    status=$?
    kill "$watchdog"
fi

if read -r reported <"$status_file"; then
    status=$reported
elif ((status == 1)); then
    # Rank 0 did not live to report, so this 1 stands for a SIGKILL.
    status=137
fi

# 0, 1 and 2 are final. After a stop (75) or a crash, the next run gets further. A job that was
# cancelled is no longer RUNNING, and scontrol would bring even that back.
if ((status > 2 && status != 126 && status != 127)) &&
    [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]]; then
    if ((${SLURM_RESTART_COUNT:-0} < ${SPIDE_MAX_REQUEUES:-20})); then
        echo "spide_mpi ended with status $status; requeueing job $job" >&2
        scontrol requeue "$job"
    else
        echo "Work is left after ${SLURM_RESTART_COUNT:-0} requeues. Submit the job again to resume." >&2
    fi
fi
exit "$status"
