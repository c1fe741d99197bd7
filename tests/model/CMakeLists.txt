spide_add_tests(model
    condition_contrast_test.cpp
    dispersion_test.cpp
    eb_slopes_test.cpp
    effect_prior_test.cpp
    index_model_test.cpp
    likelihood_test.cpp
    methods_test.cpp
    mixture_sweep_test.cpp
    patient_scatter_test.cpp
    reference_arm.cpp
    slopes_test.cpp
    shared_step_test.cpp
    stages_test.cpp
    sweep_test.cpp
    testing_test.cpp
    two_stage_test.cpp
)
target_link_libraries(test_model PRIVATE Eigen3::Eigen)
target_compile_definitions(test_model PRIVATE EIGEN_NO_CPUID EIGEN_DONT_PARALLELIZE)
