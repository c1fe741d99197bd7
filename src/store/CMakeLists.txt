target_sources(spide_lib PRIVATE bytes.cpp file.cpp journal.cpp layout.cpp lease.cpp store.cpp)
target_link_libraries(spide_lib PRIVATE PkgConfig::xxhash Threads::Threads)
