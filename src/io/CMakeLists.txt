target_sources(spide_io PRIVATE
    cohort_notes.cpp gene_sets.cpp read_cohort.cpp read_options.cpp
    cells/column_choice.cpp cells/conditions.cpp cells/join.cpp cells/join_samples.cpp cells/levels.cpp
    cells/match_ids.cpp cells/sample_facts.cpp cells/section_overlap.cpp cells/select_cells.cpp
    cells/table_keys.cpp
    counts/count_source.cpp counts/dense_csv.cpp counts/features.cpp counts/folder_reader.cpp
    counts/h5ad_frame.cpp counts/h5ad_reader.cpp counts/hdf5_matrix.cpp counts/input_files.cpp
    counts/matrix_market.cpp counts/tenx_reader.cpp counts/touching_fields.cpp
    counts/unread_formats.cpp counts/vendor_readers.cpp
    hdf5/checksummed_file.cpp hdf5/damage_guard.cpp hdf5/lzf_filter.cpp hdf5/node.cpp
    image/image_csv.cpp image/imzml_binary.cpp image/imzml_digest.cpp image/imzml_header.cpp
    image/imzml_reader.cpp image/imzml_writer.cpp image/mask.cpp image/pixel_rows.cpp
    image/spectrum_reader.cpp
    results/fit_tables.cpp results/segment_tables.cpp results/triplet_table.cpp
    table/column_roles.cpp table/cosmx_ids.cpp table/metadata_table.cpp table/stack_tables.cpp
    text/csv_header.cpp
    text/csv_reader.cpp text/csv_writer.cpp text/excerpt.cpp text/file_access.cpp text/label_list.cpp
    text/line_reader.cpp text/output_file.cpp text/spelling.cpp
    write/folder_writer.cpp write/h5ad_writer.cpp write/label_columns.cpp write/truth_writer.cpp)
