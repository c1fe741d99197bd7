target_sources(spide_lib PRIVATE lane_arrays.cpp parallel.cpp random.cpp selection.cpp simd.cpp
               sparse_matrix.cpp sparse_shape.cpp)
