# The libraries, and what each may link. docs/architecture.md says which areas they hold.

function(spide_add_library name)
    add_library(spide_${name} STATIC)
    add_library(spide::${name} ALIAS spide_${name})
    set_target_properties(spide_${name} PROPERTIES EXPORT_NAME ${name})
    target_include_directories(spide_${name} PRIVATE src)
    target_link_libraries(spide_${name} ${ARGN})
    # Results must not depend on the CPU, so the compiler may not fuse a multiply with an add on its own.
    target_compile_options(spide_${name} PRIVATE -ffp-contract=off -fno-math-errno)
endfunction()

# BUILD_INTERFACE marks a library of headers alone, which users of the installed package need not have.
spide_add_library(core PUBLIC fmt::fmt PRIVATE OpenMP::OpenMP_CXX hwy::hwy
                  $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:Eigen3::Eigen>
                  $<BUILD_INTERFACE:nanoflann::nanoflann>)
spide_add_library(io PUBLIC spide::core PRIVATE HDF5::HDF5 OpenSSL::Crypto pugixml::pugixml ZLIB::ZLIB
                  PkgConfig::lzf PkgConfig::utf8proc PkgConfig::xxhash OpenMP::OpenMP_CXX Threads::Threads rt
                  $<BUILD_INTERFACE:Boost::headers>)
spide_add_library(store PUBLIC spide::io PRIVATE PkgConfig::xxhash Threads::Threads OpenMP::OpenMP_CXX
                  $<BUILD_INTERFACE:Eigen3::Eigen>)
spide_add_library(runner PUBLIC spide::store PRIVATE MPI::MPI_CXX OpenMP::OpenMP_CXX)
spide_add_library(study PUBLIC spide::store PRIVATE PkgConfig::xxhash
                  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
spide_add_library(report PUBLIC spide::study PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set(spide_libraries spide_core spide_io spide_store spide_runner spide_study spide_report)

add_library(spide_all INTERFACE)
add_library(spide::spide ALIAS spide_all)
set_target_properties(spide_all PROPERTIES EXPORT_NAME spide)
target_link_libraries(spide_all INTERFACE spide::runner spide::report)

target_precompile_headers(spide_core PRIVATE ${common_headers})
target_compile_features(spide_core PUBLIC cxx_std_20)
target_include_directories(spide_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# Eigen may not choose its blocking, and with it the order of its sums, from the cache sizes.
foreach(library spide_core spide_store)
    target_compile_definitions(${library} PRIVATE EIGEN_NO_CPUID EIGEN_DONT_PARALLELIZE)
endforeach()
# Highway's x86 targets are its lowest 15 bits, and each release has more of them. Two are enough.
target_compile_definitions(spide_core PRIVATE "HWY_DISABLED_TARGETS=(0x7FFF&~(HWY_AVX2|HWY_AVX3))")
