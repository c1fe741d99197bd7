# shellcheck shell=bash disable=SC2034
# Shared by the scripts of this folder. Sourcing it moves to a scratch folder that is removed on exit.
set -euo pipefail
export LC_ALL=C

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "${SPIDE_BUILD:-$root/build}")
spide=$build/spide
spide_mpi=$build/spide_mpi
stand_in=$build/tests/end_to_end/spide_stand_in
tiny=$root/tests/end_to_end/tiny.json
mpirun=(mpirun --allow-run-as-root)

scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# need PROGRAM PACKAGE
need() {
    command -v "$1" >/dev/null || fail "this needs $1, from the Debian package $2"
}

# same_as_one_rank STORE REPLICATES: the CSV has the digits that give back each number's bits.
same_as_one_rank() {
    [[ -e one_rank.h5 ]] || "$spide_mpi" "$tiny" --replicates "$2" --threads 1 --store one_rank.h5 >/dev/null
    rm -rf expected actual
    "$spide" export one_rank.h5 --out expected
    "$spide" export "$1" --out actual
    diff -rq -x '*timing.csv' expected actual || fail "the tables of $1 differ from those of one rank"
    echo "OK: $1 has the same tables as one rank"
}

# seconds COMMAND...: prints its wall time, and leaves its output in `log`.
seconds() {
    local start=$EPOCHREALTIME
    "$@" >log 2>&1 || fail "$* ended with: $(cat log)"
    calculate %.2f "$EPOCHREALTIME - $start"
}

# calculate FORMAT EXPRESSION
calculate() {
    awk "BEGIN { printf \"$1\", $2 }"
}
