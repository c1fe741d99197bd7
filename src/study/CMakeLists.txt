target_sources(spide_lib PRIVATE
    family_kind.cpp headline.cpp identity.cpp json_node.cpp names.cpp parameter.cpp plan.cpp read_scenario.cpp
    rows.cpp study.cpp table_view.cpp table_writer.cpp tables.cpp write_scenario.cpp
    cohort/demand.cpp cohort/domain.cpp cohort/kinds.cpp cohort/metrics.cpp cohort/score.cpp cohort/settings.cpp)
target_sources(spide_lib PRIVATE
    image/domain.cpp image/job.cpp image/kinds.cpp image/rois.cpp image/settings.cpp)
target_link_libraries(spide_lib PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::xxhash)
target_sources(spide_lib PRIVATE outline.cpp placement.cpp)
target_sources(spide_lib PRIVATE
    command/command.cpp command/environment.cpp command/files.cpp command/job.cpp command/output.cpp)
