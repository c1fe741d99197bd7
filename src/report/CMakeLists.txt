target_sources(spide_report PRIVATE
    fit/calibration.cpp fit/calls.cpp fit/figures.cpp fit/fit_page.cpp fit/pictures.cpp
    image/compare_page.cpp image/compare_tests.cpp image/parts.cpp image/segment_page.cpp
    page/assets.cpp page/page.cpp
    plan/plan_page.cpp
    study/average.cpp study/findings.cpp
    study/calibration.cpp study/chart.cpp study/cohort_summary.cpp study/imaging.cpp study/layouts.cpp
    study/overview.cpp study/paired.cpp study/pictures.cpp study/power.cpp study/provenance.cpp
    study/results.cpp study/scorecard.cpp study/simulator.cpp study/stress.cpp study/study_page.cpp)

set(page_files page.html page.css panels.js axes.js figure.js download.js explorer.js page.js)
list(TRANSFORM page_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/page/)
set_source_files_properties(page/assets.cpp TARGET_DIRECTORY spide_report PROPERTIES
    COMPILE_DEFINITIONS "SPIDE_PAGE_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/page\";SPIDE_PLOTLY_JS=\"${PLOTLY_JS}\""
    OBJECT_DEPENDS "${page_files};${PLOTLY_JS}")

# Most of a report's time is in the simulator, and in this one file's sums.
target_compile_options(spide_report PRIVATE ${lightly_optimised})
set_source_files_properties(study/cohort_summary.cpp TARGET_DIRECTORY spide_report PROPERTIES
    COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
