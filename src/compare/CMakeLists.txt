target_sources(spide_io PRIVATE
    balance.cpp feature_list.cpp feature_reader.cpp image_set.cpp means_table.cpp measure.cpp measurements.cpp named_ions.cpp results.cpp
    roi_sums.cpp sheet.cpp shelf.cpp survey.cpp tables.cpp)
