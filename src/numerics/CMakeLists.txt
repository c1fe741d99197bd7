target_sources(spide_lib PRIVATE lane_matrix.cpp lane_storage.cpp parallel.cpp random.cpp selection.cpp simd.cpp
               sparse_matrix.cpp sparse_shape.cpp)
