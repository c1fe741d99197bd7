target_sources(spide_store PRIVATE
    columns.cpp contents.cpp entries.cpp file.cpp format.cpp format_1.cpp job_counts.cpp journal.cpp lease.cpp
    store.cpp)
