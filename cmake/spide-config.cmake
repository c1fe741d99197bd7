# find_package(spide) gives spide::spide. It is a static library, so its users link what it links.
include(CMakeFindDependencyMacro)

find_dependency(PkgConfig)
find_dependency(Threads)
find_dependency(OpenMP COMPONENTS CXX)
find_dependency(MPI COMPONENTS CXX)
find_dependency(HDF5 COMPONENTS CXX)
find_dependency(hwy)
find_dependency(fmt)
find_dependency(OpenSSL COMPONENTS Crypto)
find_dependency(pugixml)
find_dependency(ZLIB)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

include(${CMAKE_CURRENT_LIST_DIR}/spide-targets.cmake)
