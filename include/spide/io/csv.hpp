#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spide/io/line_reader.hpp"
#include "spide/io/output_file.hpp"

namespace spide {

class CsvRow;

/// Streams delimited text, gzipped or plain, one row at a time. Fields are trimmed and empty rows are
/// skipped. Every fault is an InputError that names the file and the line.
///
///     CsvReader csv(path, {"x", "y"});
///     const std::size_t x = csv.column("x");
///     while (csv.next()) use(csv.number(x));
class CsvReader {
public:
    /// Rows above the header, such as a title, are skipped up to this many.
    static constexpr std::size_t max_title_rows = 50;

    /// The header is the first row that has all the `required` columns when split at commas,
    /// semicolons or tabs; that split holds for the whole file.
    CsvReader(const std::filesystem::path& path, const std::vector<std::string_view>& required);
    /// For a file whose columns are not known: the header is the first row that has one of these
    /// names and is as wide as the next, or else the first that is as wide.
    [[nodiscard]] static CsvReader with_likely_columns(const std::filesystem::path& path,
                                                       const std::vector<std::string_view>& names);
    /// For a file that has no header and a known delimiter.
    [[nodiscard]] static CsvReader without_header(const std::filesystem::path& path, char delimiter);
    CsvReader(const CsvReader&) = delete;
    CsvReader& operator=(const CsvReader&) = delete;
    ~CsvReader();

    /// The names as written, without empty ones at the end.
    [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
    /// Failing an exact match, letter case, spaces and `_.-` do not count: "Cell ID" is `cell_id`.
    /// Two columns that match equally well are a fault.
    [[nodiscard]] std::optional<std::size_t> find_column(std::string_view name) const;
    /// The same, and a fault if there is none.
    [[nodiscard]] std::size_t column(std::string_view name) const;

    /// Moves to the next row, if there is one. A row with more fields than the header is a fault, and so is
    /// a last row with fewer than all before it.
    [[nodiscard]] bool next();
    /// Valid until next(), and empty past the row's end.
    [[nodiscard]] std::string_view text(std::size_t column) const;
    /// Whether the field is empty, NA, N/A, #N/A, <NA>, NaN or NULL, in any letter case.
    [[nodiscard]] bool missing(std::size_t column) const;
    /// A finite number, with a decimal point or comma. A comma that may group thousands is a fault.
    [[nodiscard]] double number(std::size_t column);
    /// The same, but NaN where missing, and it may be infinite.
    [[nodiscard]] double number_or_nan(std::size_t column);

    /// The line on which the row starts, from 1.
    [[nodiscard]] std::size_t line() const { return line_; }
    /// After the last row: whether no line break ends it.
    [[nodiscard]] bool ends_in_mid_line() const { return lines_.ends_in_mid_line(); }
    /// For a reader of its own to take over, below the header.
    [[nodiscard]] LineReader& lines() { return lines_; }
    [[nodiscard]] char delimiter() const;
    /// Throws InputError("PATH, line N: message").
    [[noreturn]] void fail(std::string_view message) const;

private:
    CsvReader(char delimiter, const std::filesystem::path& path);
    CsvReader(const std::vector<std::string_view>& likely, const std::filesystem::path& path);
    void read_header(const std::vector<std::string_view>& names);
    void note_decimal_mark(std::size_t column, char mark);
    [[noreturn]] void fail_field(std::size_t column, std::string_view remedy) const;

    LineReader lines_;
    std::unique_ptr<CsvRow> row_;
    std::vector<std::string> header_;
    std::size_t header_line_ = 0;
    std::size_t line_ = 0;
    std::size_t fewest_fields_ = 0;  ///< Of the header and the rows before this one.
    std::size_t n_fields_ = 0;
    char decimal_mark_ = 0;  ///< Once a number has shown it.
};

/// Rows of CSV in memory.
class CsvRows {
public:
    explicit CsvRows(char delimiter = ',') : delimiter_(delimiter) {}
    CsvRows(const CsvRows&) = default;
    CsvRows& operator=(const CsvRows&) = default;
    virtual ~CsvRows() = default;

    /// Quoted where needed. Text that a spreadsheet would run as a formula gets a leading apostrophe,
    /// which CsvReader drops again.
    void field(std::string_view text);
    /// The shortest digits that read back exactly; NA for NaN, Inf and -Inf as R spells them.
    void field(double number);
    void field(float number);
    /// TRUE or FALSE for a bool.
    template <std::integral Integer>
    void field(Integer value) {
        if constexpr (std::same_as<Integer, bool>) {
            append(value ? "TRUE" : "FALSE");
        } else {
            append(std::to_string(value));
        }
    }
    /// One or more fields, as text() gave them before the end of their row.
    void spelled_fields(std::string_view text);
    virtual void end_row();

    template <class... Fields>
    void fields(const Fields&... values) {
        (field(values), ...);
    }

    /// Writes the fields and ends the row.
    template <class... Fields>
    void row(const Fields&... values) {
        fields(values...);
        end_row();
    }

    [[nodiscard]] std::string_view text() const { return {text_.data(), size_}; }
    void clear() { size_ = 0; }

private:
    /// Where at least so many bytes may go.
    [[nodiscard]] char* room_for(std::size_t n);
    void append(std::string_view field);
    template <class Number>
    void append_number(Number number);

    std::string text_;  ///< The delimiter follows each field of an unfinished row.
    std::size_t size_ = 0;
    char delimiter_;
};

/// Writes CSV as an OutputFile: nothing appears at the path until close().
///
///     CsvWriter csv(path);
///     csv.row("gene", "p");
///     csv.row(name, 0.05);
///     csv.close();
class CsvWriter : public CsvRows {
public:
    explicit CsvWriter(std::filesystem::path path, char delimiter = ',');

    void end_row() override;
    /// Calls `spell(i, rows)` for each i below `n` on all threads, and writes the rows in that order.
    void write_blocks(std::size_t n, const std::function<void(std::size_t, CsvRows&)>& spell);
    void close();

private:
    OutputFile file_;
};

}  // namespace spide
