# Everything comes from the system. tools/setup names the Debian packages, and environment.yml those of
# conda-forge. A library that is linked, and not only included, is also named in spide-config.cmake.

# A conda environment's compiler goes with its libraries, which CMake would look for only after the system's.
cmake_path(SET compiler_prefix NORMALIZE ${CMAKE_CXX_COMPILER}/../..)
if(EXISTS ${compiler_prefix}conda-meta)
    list(APPEND CMAKE_PREFIX_PATH ${compiler_prefix})
    file(GLOB conda_plotly ${compiler_prefix}lib/python3.*/site-packages/plotly/package_data)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HDF5 REQUIRED COMPONENTS CXX)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy 1.0.3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nanoflann REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_file(PLOTLY_JS NAMES plotly.min.js plotly.js REQUIRED DOC "The Plotly.js bundle that reports embed"
          HINTS ${conda_plotly} PATH_SUFFIXES share/python3-plotly lib/python3/dist-packages/plotly/package_data)
