target_sources(spide_core PRIVATE
    combination.cpp distributions.cpp lowess.cpp moment_prior.cpp multiple_testing.cpp proportions.cpp
    summary.cpp tabulated.cpp tricube_sums.cpp variance_prior.cpp)
