# A project of its own, which uses the installed library. install_test.sh builds it.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(spide 0.2 REQUIRED COMPONENTS ${PART})
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE spide::${PART})
