spide_add_tests(report browser.cpp browser_process.cpp chromium.cpp firefox.cpp studies.cpp
                fit_page_test.cpp image_pages_test.cpp page_test.cpp study_page_test.cpp)
target_link_libraries(test_report PRIVATE nlohmann_json::nlohmann_json)
