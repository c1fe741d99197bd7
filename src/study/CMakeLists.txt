target_sources(spide_study PRIVATE
    study.cpp
    cohort/demand.cpp cohort/domain.cpp cohort/kinds.cpp cohort/metrics.cpp cohort/score.cpp
    cohort/estimation.cpp cohort/job_data.cpp cohort/leftovers.cpp cohort/settings.cpp cohort/shared_work.cpp
    cohort/targets.cpp
    command/command.cpp command/environment.cpp command/files.cpp command/job.cpp command/name_column.cpp
    command/output.cpp command/placeholders.cpp command/run.cpp
    history/history.cpp history/repeat_check.cpp
    image/command_rois.cpp image/domain.cpp image/job.cpp image/kinds.cpp image/rois.cpp image/settings.cpp
    image/user_settings.cpp
    means/analysis.cpp means/domain.cpp means/kinds.cpp
    parameters/json_node.cpp parameters/names.cpp parameters/parameter.cpp parameters/placement.cpp
    plan/identity.cpp plan/plan.cpp
    precision/points.cpp precision/stopping_rule.cpp precision/summary.cpp
    scenario/outline.cpp scenario/read_scenario.cpp scenario/write_scenario.cpp
    sizing/answers.cpp sizing/design.cpp
    sources/cohort_bytes.cpp sources/draw.cpp sources/source.cpp sources/truth_file.cpp
    tables/family_kind.cpp tables/headline.cpp tables/results.cpp tables/rows.cpp tables/table_builder.cpp
    tables/table_view.cpp tables/tables.cpp)
