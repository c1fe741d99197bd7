target_sources(spide_lib PRIVATE coverage.cpp crew.cpp job_process.cpp launch.cpp master.cpp process.cpp progress.cpp
                                 queue.cpp tally.cpp threads.cpp worker.cpp world.cpp)
target_link_libraries(spide_lib PRIVATE MPI::MPI_CXX)
