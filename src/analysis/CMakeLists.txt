target_sources(spide_core PRIVATE
    analysis.cpp calibration.cpp dropout.cpp findings.cpp methods_text.cpp null_sets.cpp null_tally.cpp verdict.cpp)
