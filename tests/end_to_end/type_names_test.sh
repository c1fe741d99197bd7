#!/usr/bin/env bash
# Fails if two headers of the library define a type of the same name in one namespace. The linker would
# silently give both the inline functions of one.
set -euo pipefail

repeated=$(find include src -name '*.hpp' -exec awk '/^namespace spide/ { space = $2 }
    /^(struct|class) [A-Za-z0-9]+ [^;]*\{/ { print space "::" $2 }' {} + | sort | uniq -d)
[[ -z $repeated ]] || {
    echo "Defined more than once: $repeated"
    exit 1
}
