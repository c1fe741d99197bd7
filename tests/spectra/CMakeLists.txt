spide_add_tests(spectra spectra_test.cpp)
