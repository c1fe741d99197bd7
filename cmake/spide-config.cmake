# find_package(spide) gives spide::spide and its parts. They are static, so their users link what they link.
# With COMPONENTS core it looks only for what spide::core, the statistics, needs.
include(CMakeFindDependencyMacro)

find_dependency(OpenMP COMPONENTS CXX)
find_dependency(hwy)
find_dependency(fmt)
if(NOT spide_FIND_COMPONENTS STREQUAL "core")
    find_dependency(PkgConfig)
    find_dependency(Threads)
    find_dependency(MPI COMPONENTS CXX)
    find_dependency(HDF5 COMPONENTS CXX)
    find_dependency(OpenSSL COMPONENTS Crypto)
    find_dependency(pugixml)
    find_dependency(ZLIB)
    pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
    pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
    pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/spide-targets.cmake)
