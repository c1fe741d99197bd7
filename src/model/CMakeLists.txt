target_sources(spide_core PRIVATE
    methods.cpp
    ebslopes/adjustment.cpp ebslopes/adjustment_kernels.cpp ebslopes/calls.cpp ebslopes/ebslopes.cpp
    ebslopes/any_difference.cpp ebslopes/bandwidths.cpp ebslopes/family.cpp ebslopes/gate.cpp
    ebslopes/gene_columns.cpp ebslopes/gene_sets.cpp ebslopes/patient_design.cpp ebslopes/patient_regression.cpp
    ebslopes/patient_scores.cpp ebslopes/patient_bases.cpp ebslopes/prior_kernels.cpp
    ebslopes/prior_mixture.cpp ebslopes/prior_search.cpp ebslopes/programmes.cpp ebslopes/result_table.cpp
    ebslopes/questions.cpp ebslopes/between_patients.cpp ebslopes/index_parts.cpp ebslopes/reported_slopes.cpp
    ebslopes/slope_contrasts.cpp ebslopes/slope_model.cpp ebslopes/spillover.cpp
    ebslopes/variance_multipliers.cpp
    glm/count_model.cpp glm/design.cpp glm/newton.cpp
    inputs/cell_selection.cpp inputs/measured_fit.cpp inputs/type_selection.cpp inputs/unmeasured.cpp
    mixed/columns.cpp mixed/converged_fit.cpp mixed/dispersion.cpp mixed/dispersion_curve.cpp
    mixed/fit_memo.cpp mixed/gene_totals.cpp mixed/mixed_model.cpp mixed/shared_fit.cpp mixed/shared_step.cpp
    mixed/standard_errors.cpp mixed/variance_components.cpp
    pass/count_histogram.cpp pass/count_tally.cpp pass/gamma_sums.cpp pass/likelihood.cpp pass/moments.cpp
    pass/populations.cpp pass/predictors.cpp pass/shared_weights.cpp
    patients/index_model.cpp patients/labellings.cpp patients/patient_labels.cpp
    slopes/between_patients.cpp slopes/one_step.cpp slopes/scoring_step.cpp slopes/slopes.cpp
    sums/dense_pass.cpp sums/gene_fits.cpp sums/index_counts.cpp sums/index_terms.cpp sums/patient_sums.cpp
    sums/slope_search.cpp sums/sparse_pass.cpp
    testing/evidence.cpp testing/gates.cpp
    twostage/least_squares.cpp twostage/log_expression.cpp twostage/twostage.cpp)
