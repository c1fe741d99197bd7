spide_add_tests(model
    methods_test.cpp reference_arm.cpp
    ebslopes/calls_test.cpp ebslopes/gate_test.cpp ebslopes/plain_ebslopes.cpp ebslopes/second_stage_test.cpp
    ebslopes/ebslopes_test.cpp ebslopes/patient_regression_test.cpp ebslopes/prior_kernels_test.cpp
    ebslopes/prior_search_test.cpp ebslopes/variance_multipliers_test.cpp
    mixed/dispersion_test.cpp mixed/shared_step_test.cpp mixed/stages_test.cpp
    pass/likelihood_test.cpp pass/predictors_test.cpp
    patients/index_model_test.cpp patients/labellings_test.cpp
    slopes/slopes_test.cpp
    sums/gene_sums_test.cpp
    testing/gates_test.cpp
    twostage/twostage_test.cpp)
target_link_libraries(test_model PRIVATE Eigen3::Eigen)
target_compile_definitions(test_model PRIVATE EIGEN_NO_CPUID EIGEN_DONT_PARALLELIZE)
