target_sources(spide_store PRIVATE bytes.cpp duration_text.cpp job_id.cpp workload.cpp)
