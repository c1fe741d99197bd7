target_sources(spide_lib PRIVATE arrow_matrix.cpp lane_matrix.cpp lane_storage.cpp parallel.cpp random.cpp selection.cpp simd.cpp)
target_include_directories(spide_lib SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
