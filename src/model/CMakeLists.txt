target_sources(spide_lib PRIVATE evidence.cpp testing.cpp)
