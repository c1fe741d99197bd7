target_sources(spide_lib PRIVATE count_matrix.cpp image.cpp narrowing.cpp)
