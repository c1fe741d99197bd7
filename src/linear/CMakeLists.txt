target_sources(spide_core PRIVATE design.cpp fit.cpp projection.cpp reml.cpp sample_size.cpp)
