target_sources(spide_runner PRIVATE
    crew.cpp job_process.cpp launch.cpp master.cpp patience.cpp process.cpp progress.cpp queue.cpp runner.cpp
    store_ledger.cpp threads.cpp worker.cpp world.cpp)
