target_sources(spide_lib PRIVATE combination.cpp distributions.cpp lowess.cpp moment_prior.cpp
                                 multiple_testing.cpp summary.cpp tabulated.cpp tricube_sums.cpp variance_prior.cpp)
target_sources(spide_lib PRIVATE proportions.cpp)
