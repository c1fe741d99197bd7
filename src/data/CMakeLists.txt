target_sources(spide_core PRIVATE
    cohort.cpp conditions.cpp count_matrix.cpp count_shelf.cpp count_summary.cpp image.cpp narrowing.cpp
    sparse_counts.cpp truth.cpp)
