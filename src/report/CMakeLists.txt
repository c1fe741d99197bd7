target_sources(spide_lib PRIVATE
    assets.cpp calibration.cpp chart.cpp cohort_summary.cpp imaging.cpp layouts.cpp overview.cpp page.cpp
    paired.cpp pictures.cpp power.cpp provenance.cpp results.cpp scorecard.cpp simulator.cpp stress.cpp
    study_page.cpp)
target_sources(spide_lib PRIVATE fit_calibration.cpp fit_figures.cpp fit_page.cpp)

set(page_files page.html page.css panels.js axes.js figure.js download.js page.js)
list(TRANSFORM page_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/page/)
set_source_files_properties(assets.cpp TARGET_DIRECTORY spide_lib PROPERTIES
    COMPILE_DEFINITIONS "SPIDE_PAGE_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/page\";SPIDE_PLOTLY_JS=\"${PLOTLY_JS}\""
    OBJECT_DEPENDS "${page_files};${PLOTLY_JS}")
