target_sources(spide_lib PRIVATE text_file.cpp labels.cpp csv_reader.cpp csv_writer.cpp)
target_link_libraries(spide_lib PRIVATE ZLIB::ZLIB PkgConfig::utf8proc)
target_sources(spide_lib PRIVATE hdf5.cpp hdf5_node.cpp lzf_filter.cpp)
target_link_libraries(spide_lib PRIVATE HDF5::HDF5 PkgConfig::xxhash PkgConfig::lzf)

# Reading a cohort: the counts of each format, then the tables of cells and samples.
target_sources(spide_lib PRIVATE count_source.cpp count_sink.cpp features.cpp matrix_folder.cpp matrix_market.cpp
                                 hdf5_matrix.cpp h5ad_frame.cpp h5ad_reader.cpp tenx_reader.cpp)
target_sources(spide_lib PRIVATE fact_table.cpp join.cpp column_roles.cpp column_choice.cpp section_overlap.cpp
                                 cell_table.cpp cohort_input.cpp cohort_notes.cpp)
# Writing one.
target_sources(spide_lib PRIVATE cell_labels.cpp sparse_counts.cpp cohort_folder.cpp h5ad_writer.cpp)

target_sources(spide_lib PRIVATE image_csv.cpp imzml_binary.cpp imzml_bins.cpp imzml_digest.cpp
                                 imzml_header.cpp imzml_reader.cpp imzml_writer.cpp)
target_link_libraries(spide_lib PRIVATE OpenSSL::Crypto pugixml::pugixml)
