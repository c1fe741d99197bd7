target_sources(spide_core PRIVATE
    conditions.cpp count_matrix.cpp image.cpp narrowing.cpp truth.cpp)
