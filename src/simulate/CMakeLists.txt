target_sources(spide_core PRIVATE
    blocks.cpp bright_counts.cpp cohort.cpp cohort_parameters.cpp count_sampler.cpp dependence.cpp effects.cpp
    expression.cpp gene_patterns.cpp genes.cpp image.cpp image_field.cpp image_kernels.cpp image_spectra.cpp
    lane_normals.cpp log_means.cpp rare_counts.cpp regressors.cpp roi_means.cpp sample_traits.cpp
    smooth_field.cpp spillover.cpp template.cpp tile_terms.cpp tissue.cpp true_effects.cpp)
