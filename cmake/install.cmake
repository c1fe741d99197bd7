# What `cmake --install` gives. Nothing in it names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The programs keep finding libraries that came from a module or a conda environment, once that is unloaded.
set_target_properties(spide spide_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS spide spide_mpi)

# Laid out as in the source, so that the paths in the docs and between the files hold.
install(DIRECTORY jobs scenarios DESTINATION ${CMAKE_INSTALL_DATADIR}/spide USE_SOURCE_PERMISSIONS)
install(DIRECTORY tools/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/spide/tools USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/spide)
install(TARGETS ${spide_libraries} spide_all EXPORT spide-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/spide TYPE INCLUDE)
install(EXPORT spide-targets NAMESPACE spide:: DESTINATION ${package_folder})
write_basic_package_version_file(spide-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/spide-config.cmake ${PROJECT_BINARY_DIR}/spide-config-version.cmake
        DESTINATION ${package_folder})
