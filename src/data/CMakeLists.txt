target_sources(spide_core PRIVATE
    count_matrix.cpp image.cpp narrowing.cpp truth.cpp)
