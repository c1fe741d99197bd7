target_sources(spide_core PRIVATE new_cohort.cpp pilot.cpp power.cpp type_model.cpp variation.cpp)
