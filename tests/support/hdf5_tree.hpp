#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide::test {

enum class Stored : std::uint8_t {
    i8,
    u8,
    i32,
    u32,
    i64,
    u64,
    f32,
    f64,
    boolean,
    fixed_text,
    text,
    compound
};

struct Values {
    Stored type = Stored::f64;
    std::vector<double> numbers = {};
    std::vector<std::string> texts = {};
    /// By default a list. With a shape that the values do not fill, none is written.
    std::optional<std::vector<std::size_t>> shape = {};
};

enum class Packing : std::uint8_t { none, gzip, lzf, unknown_filter, other_file };

/// A dataset if it has values, an external link if it has a target, and otherwise a group.
struct Entry {
    std::optional<Values> values = {};
    std::map<std::string, Values> attributes = {};
    Packing packing = Packing::none;  ///< LZF applies only to 32-bit integers.
    std::vector<std::size_t> chunk = {};
    std::string link_target = {};
};

/// An HDF5 file by its paths, which a test can bend before it is written. It shares no code with the readers.
using Hdf5Tree = std::map<std::string, Entry>;

/// Returns `path`. Throws std::runtime_error if HDF5 cannot hold the tree.
std::filesystem::path write_tree(const std::filesystem::path& path, const Hdf5Tree& tree);

/// Removes an entry and all below it.
void remove_entry(Hdf5Tree& tree, const std::string& path);

[[nodiscard]] Values texts(std::vector<std::string> values);
/// A scalar.
[[nodiscard]] Values text(const std::string& value);

enum class MatrixLayout : std::uint8_t { dense, csr, csc };

/// Puts a matrix of AnnData at `path`, in place of any that is there. Sparse indices descend.
void put_matrix(Hdf5Tree& tree, const std::string& path, const CountMatrix& counts, MatrixLayout layout,
                Stored type);

/// The cells are called c00001 and so on. obs has sample_id, condition and cell_type as categoricals.
[[nodiscard]] Hdf5Tree h5ad_tree(const Cohort& cohort);
/// In the layout of Cell Ranger 3. The ids are E1, E2 and so on.
[[nodiscard]] Hdf5Tree tenx_tree(const Cohort& cohort);

/// For tests of damaged files, of which HDF5 1.10 leaks a header. If it reused memory for that header,
/// LeakSanitizer would blame the first use, which cmake/library_leaks.txt does not name.
void stop_hdf5_reusing_memory();

}  // namespace spide::test
