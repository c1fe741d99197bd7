target_sources(spide_runner PRIVATE
    coverage.cpp crew.cpp job_process.cpp launch.cpp master.cpp process.cpp progress.cpp queue.cpp tally.cpp
    threads.cpp worker.cpp world.cpp)
