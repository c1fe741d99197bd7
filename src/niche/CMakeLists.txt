target_sources(spide_lib PRIVATE bandwidth.cpp density.cpp)
