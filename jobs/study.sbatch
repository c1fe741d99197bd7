#!/bin/bash
# Runs a study as one MPI job, which requeues itself until the study is done:
#
#   sbatch [SBATCH OPTIONS] jobs/study.sbatch SCENARIO [SPIDE_MPI OPTIONS]
#
# SPIDE_MPI names the program: by default build/spide_mpi, or else spide_mpi on the PATH.
# SPIDE_MAX_REQUEUES bounds the restarts (20).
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
shard=()
if [[ -v SPIDE_SHARDS ]]; then
    # One task of an array has the id of the whole array, and must not requeue the others.
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    shard=(--shard "$SLURM_ARRAY_TASK_ID/$SPIDE_SHARDS")
fi

# "B:" sends the warning to this shell alone, which hears it only while in `wait`.
warned=false
trap 'warned=true' USR1

# Open MPI needs PMIx, and srun does not inherit --cpus-per-task from sbatch.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit \
    "$SPIDE_MPI" "$@" "${shard[@]}" &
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
