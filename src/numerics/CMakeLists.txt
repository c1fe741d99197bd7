target_sources(spide_lib PRIVATE lane_matrix.cpp lane_storage.cpp parallel.cpp random.cpp selection.cpp simd.cpp
               sparse_matrix.cpp sparse_shape.cpp)
target_include_directories(spide_lib SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
