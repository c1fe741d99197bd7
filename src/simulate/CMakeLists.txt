target_sources(spide_lib PRIVATE bright_counts.cpp genes.cpp log_means.cpp smooth_field.cpp spillover.cpp)
target_sources(spide_lib PRIVATE cohort.cpp cohort_parameters.cpp count_sampler.cpp expression.cpp rare_counts.cpp tile_terms.cpp tissue.cpp)
target_sources(spide_lib PRIVATE image.cpp image_field.cpp image_kernels.cpp image_spectra.cpp)
