target_sources(spide_store PRIVATE codes.cpp fit_folder.cpp fit_jobs.cpp pieces.cpp)
