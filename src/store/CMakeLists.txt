target_sources(spide_store PRIVATE
    bytes.cpp file.cpp format.cpp journal.cpp lease.cpp store.cpp)
