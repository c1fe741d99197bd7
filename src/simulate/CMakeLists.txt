target_sources(spide_core PRIVATE
    bright_counts.cpp cohort.cpp cohort_parameters.cpp count_sampler.cpp expression.cpp genes.cpp image.cpp
    image_field.cpp image_kernels.cpp image_spectra.cpp log_means.cpp rare_counts.cpp smooth_field.cpp
    spillover.cpp tile_terms.cpp tissue.cpp)
