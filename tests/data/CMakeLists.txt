spide_add_tests(data count_matrix_test.cpp count_shelf_test.cpp)
