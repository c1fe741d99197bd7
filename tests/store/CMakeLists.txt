spide_add_tests(store example.cpp journal_test.cpp lease_test.cpp store_test.cpp)
