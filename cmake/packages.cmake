# `cpack` packs the installed tree as a .deb and as a tarball.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The spide authors")
set(CPACK_PACKAGE_DESCRIPTION
    "spide runs simulation studies on a laptop or on hundreds of MPI ranks, and
fits their methods to your own data.")
set(CPACK_PACKAGE_FILE_NAME spide-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# dpkg-shlibdeps lists the libraries. It cannot know of mpirun.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
# To link the library, and to run the example methods.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS
       pkg-config libopenmpi-dev libhdf5-dev libhwy-dev libfmt-dev liblzf-dev libpugixml-dev libssl-dev
       libutf8proc-dev libxxhash-dev zlib1g-dev r-cran-matrix python3-scipy)

# `git archive` makes the source tarball: it leaves out what is not committed, and records the commit.
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
