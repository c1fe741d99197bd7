target_sources(spide_lib PRIVATE density.cpp)
