target_sources(spide_core PRIVATE
    analysis.cpp calibration.cpp dropout.cpp findings.cpp labellings.cpp null_tally.cpp verdict.cpp)
