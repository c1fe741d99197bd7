target_sources(spide_store PRIVATE
    job_id.cpp)
