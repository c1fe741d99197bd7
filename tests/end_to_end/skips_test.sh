#!/usr/bin/env bash
# Runs tools/test and tools/check_skips, as .ci/run does, on stand-in tests that speak as GoogleTest does.
set -euo pipefail

unset SPIDE_REFERENCE_DIR
root=$(mktemp -d)
trap 'rm -r "$root"' EXIT
mkdir "$root/tools" "$root/build"
cp tools/{test,check_skips,parallel_jobs} "$root/tools"
cd "$root"
ln -s "$(type -P true)" tools/setup
ln -s "$(type -P true)" tools/build

# Usage: add_skip NAME REASON
add_skip() {
    cat >>build/CTestTestfile.cmake <<END
add_test($1 printf "a_test.cpp:1: Skipped\\n$2\\n[  SKIPPED ] $1\\n")
set_tests_properties($1 PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
END
}
# Usage: expect STATUS PATTERN
expect() {
    local status=0 output
    output=$({ tools/test && tools/check_skips build/tests.xml; } 2>&1) || status=$?
    [[ $status == "$1" && $output =~ $2 ]] || {
        echo "line ${BASH_LINENO[0]}: expected status $1 and /$2/, got $status and: $output"
        exit 1
    }
}

echo 'add_test(a.Plain.Passes true)' >build/CTestTestfile.cmake
add_skip a.Wide.Agrees "this CPU has no AVX-512"
expect 0 'a.Wide.Agrees did not run: this CPU has no AVX-512'

add_skip a.ImzmlRealFiles.Reads "SPIDE_REFERENCE_DIR is not set"
expect 0 $'Left out[^\n]*\n  a.ImzmlRealFiles.Reads\n'
SPIDE_REFERENCE_DIR=$root expect 1 'a.ImzmlRealFiles.Reads did not run'

add_skip a.Page.IsDrawn "there is no chromium"
expect 1 'a.Page.IsDrawn did not run: there is no chromium'

printf '%s\n' 'add_test(a.Plain.Passes true)' 'add_test(a.Plain.Off true)' \
    'set_tests_properties(a.Plain.Off PROPERTIES DISABLED TRUE)' >build/CTestTestfile.cmake
expect 1 'a.Plain.Off did not run'
