target_sources(spide_lib PRIVATE combination.cpp distributions.cpp lowess.cpp moment_prior.cpp
                                 multiple_testing.cpp summary.cpp tabulated.cpp variance_prior.cpp)
target_link_libraries(spide_lib PRIVATE hwy::hwy_contrib)
