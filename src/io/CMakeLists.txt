target_sources(spide_lib PRIVATE text_file.cpp csv_reader.cpp csv_writer.cpp matrix_market.cpp cell_table.cpp
                                 cohort_folder.cpp)
target_link_libraries(spide_lib PRIVATE ZLIB::ZLIB ${CSV_LIBRARY})
target_sources(spide_lib PRIVATE cell_labels.cpp cohort_input.cpp cohort_notes.cpp sparse_counts.cpp)
target_sources(spide_lib PRIVATE hdf5.cpp h5ad_writer.cpp)
target_link_libraries(spide_lib PRIVATE HDF5::HDF5 PkgConfig::xxhash)

target_sources(spide_lib PRIVATE image_csv.cpp imzml_binary.cpp imzml_bins.cpp imzml_digest.cpp
                                 imzml_header.cpp imzml_reader.cpp imzml_writer.cpp)
target_link_libraries(spide_lib PRIVATE OpenSSL::Crypto pugixml::pugixml)
