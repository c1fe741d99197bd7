add_library(spide_published STATIC cells.cpp report.cpp)
target_include_directories(spide_published PUBLIC ..)
target_link_libraries(spide_published PUBLIC spide::spide)
