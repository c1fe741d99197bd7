target_sources(spide_lib PRIVATE bandwidth.cpp density.cpp gridded_sums.cpp sections.cpp toroidal_shift.cpp)
target_link_libraries(spide_lib PRIVATE $<BUILD_INTERFACE:nanoflann::nanoflann>)
