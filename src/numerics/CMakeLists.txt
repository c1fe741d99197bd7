target_sources(spide_lib PRIVATE parallel.cpp random.cpp simd.cpp)
target_include_directories(spide_lib SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
