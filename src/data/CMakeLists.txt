target_sources(spide_lib PRIVATE count_matrix.cpp)
target_sources(spide_lib PRIVATE image.cpp)
