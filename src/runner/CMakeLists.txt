target_sources(spide_runner PRIVATE
    backlog.cpp binding_request.cpp crew.cpp job_process.cpp launch.cpp master.cpp mpi_start.cpp patience.cpp
    process.cpp progress.cpp queue.cpp runner.cpp store_ledger.cpp threads.cpp worker.cpp world.cpp)
