add_library(spide_published STATIC cells.cpp report.cpp)
target_include_directories(spide_published PUBLIC ..)
target_link_libraries(spide_published PUBLIC spide::spide)

add_executable(compare_published main.cpp)
target_link_libraries(compare_published PRIVATE spide_cli spide_published)
set_target_properties(compare_published PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
