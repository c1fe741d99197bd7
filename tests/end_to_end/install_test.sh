#!/usr/bin/env bash
# Installs a build and moves the tree. Then uses its job scripts, its scenarios and its CMake package.
#   install_test.sh CMAKE BUILD_FOLDER
set -euo pipefail
cmake=$1
tests=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
set -x

"$cmake" --install "$2" --prefix "$scratch/first" >/dev/null
prefix="$scratch/moved tree"
mv first "$prefix"
share=$prefix/share/spide
[[ -s $prefix/share/doc/spide/docs/install.md && -s $share/tools/examples/own-methods.json ]]

PATH=$tests/slurm:$prefix/bin:$PATH "$share/jobs/array.sh" 2 "$share/scenarios/quick.json" \
    --family ctresp --replicates 1 --threads 1
"$prefix/bin/spide" report results/quick.h5
[[ -s results/quick.html ]]

for part in spide core; do
    "$cmake" -S "$tests/consumer" -B "$part" -DCMAKE_PREFIX_PATH="$prefix" -DPART="$part"
    "$cmake" --build "$part"
    [[ $("$part/consumer") == "Fitted 6 pairs of cell types" ]]
done
# The statistics alone did not even look for MPI or HDF5.
[[ $(grep -c -e ^MPI_ -e ^HDF5_ core/CMakeCache.txt) == 0 ]]
