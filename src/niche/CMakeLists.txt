target_sources(spide_core PRIVATE
    bandwidth.cpp density.cpp gridded_sums.cpp sections.cpp toroidal_shift.cpp)
