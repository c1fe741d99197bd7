target_sources(spide_store PRIVATE
    affinity.cpp become.cpp spawn.cpp stream_tail.cpp workspace.cpp workspace_run.cpp)
