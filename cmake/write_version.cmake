# Runs at every build. It rewrites OUTPUT only when the commit has changed, so nothing else recompiles.
execute_process(COMMAND git --git-dir=${SOURCE_DIR}/.git rev-parse --short=12 HEAD RESULT_VARIABLE failed
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(failed)
    # git archive fills this in, as .gitattributes asks.
    set(commit "$Format:%H$")
    string(SUBSTRING ${commit} 0 12 commit)
    if(NOT commit MATCHES "^[0-9a-f]+$")
        set(commit unknown)
    endif()
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "version.hpp"

const char* const spide::cli::version = "@VERSION@";
const char* const spide::cli::commit = "@commit@";
]])
