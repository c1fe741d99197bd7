target_sources(spide_core PRIVATE
    helpers.cpp lane_arrays.cpp lane_matrices.cpp lane_systems.cpp memory_limit.cpp parallel.cpp random.cpp
    selection.cpp simd.cpp symmetric.cpp system_shape.cpp)
