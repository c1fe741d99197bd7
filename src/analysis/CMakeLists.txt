target_sources(spide_lib PRIVATE
    analysis.cpp calibration.cpp dropout.cpp findings.cpp labellings.cpp null_tally.cpp tables.cpp)
