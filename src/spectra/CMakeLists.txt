target_sources(spide_core PRIVATE ions.cpp mz_bins.cpp mz_list.cpp peaks.cpp point_sums.cpp)
