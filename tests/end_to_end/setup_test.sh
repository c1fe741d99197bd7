#!/usr/bin/env bash
# Runs tools/setup with only stand-ins on the PATH, so that it can install nothing.
set -euo pipefail

unset CONDA_PREFIX
mocks=$(mktemp -d)
trap 'rm -r "$mocks"' EXIT
ln -s "$(command -v env)" "$mocks/env"
mock() {
    printf '#!%s\n%s\n' "$BASH" "$2" >"$mocks/$1"
    chmod +x "$mocks/$1"
}
# Usage: expect STATUS PATTERN
expect() {
    local status=0 output
    output=$(PATH=$mocks "$BASH" tools/setup 2>&1) || status=$?
    [[ $status == "$1" && $output =~ $2 ]] || {
        echo "line ${BASH_LINENO[0]}: expected status $1 and /$2/, got $status and: $output"
        exit 1
    }
}

expect 0 'not Debian or Ubuntu.*libfmt-dev.*environment.yml'

mock dpkg 'exit 1'
mock dpkg-query '[[ $* != *libfmt-dev ]] && echo installed'
mock apt-get 'echo "ran apt-get $*"'
mock id 'echo 1000'
expect 1 $'administrator to run:\n  apt-get install libfmt-dev\n.*environment.yml'

CONDA_PREFIX=$mocks expect 1 'administrator'
mkdir -p "$mocks/include/hwy"
CONDA_PREFIX=$mocks expect 0 '^$'

mock sudo 'exit 1'
expect 1 'administrator'

mock sudo 'echo "ran sudo $*"'
expect 0 'ran sudo env .* install .*remove libfmt-dev$'

mock id 'echo 0'
expect 0 'ran apt-get .* update.*ran apt-get .* install .*remove libfmt-dev$'

mock dpkg-query 'echo installed'
expect 0 '^$'

mock dpkg 'exit 0'
expect 1 'needs 1.0.3.*environment.yml'
