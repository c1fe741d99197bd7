spide_add_tests(spawn spawn_test.cpp)
