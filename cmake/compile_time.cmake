# What keeps the first build short. .ci/run checks that each file also compiles without any of it.

# Parsing these again for each file would take a third of the build.
set(common_headers <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <numeric>
                   <optional> <ranges> <set> <span> <string> <unordered_map> <variant> <vector>)
# At -O0, fmt 9 turns on -Og for its own code. From a precompiled header that leaves __OPTIMIZE__ defined, which
# breaks GCC's intrinsics.
foreach(header format ranges)
    list(APPEND common_headers "$<$<NOT:$<CONFIG:Debug>>:<fmt/${header}.h$<ANGLE-R>>")
endforeach()

# For code that runs once for each command, and is not where its time goes. It compiles a third faster.
set(lightly_optimised $<$<NOT:$<CONFIG:Debug>>:-O1>)

# Compiles the files of each area as one, so that the templates which they share are compiled once. The names
# in their unnamed namespaces must therefore differ. A Highway kernel includes itself, and so stays alone.
# So do the files that include mpi.h, which tools/cluster/check_mpi replaces.
function(spide_compile_by_area target)
    if(NOT SPIDE_UNITY_BUILD)
        return()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} is_generated)
        if(is_generated)
            continue()
        endif()
        file(STRINGS ${source} stays_alone REGEX "foreach_target|<mpi.h>")
        if(NOT stays_alone)
            cmake_path(GET source PARENT_PATH folder)
            cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
            string(REGEX REPLACE "^src/([^/]+).*" "\\1" group ${folder})
            set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
        endif()
    endforeach()
endfunction()
