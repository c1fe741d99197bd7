#include "support/reference_case.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

#include "spide/io/cohort_input.hpp"
#include "spide/io/csv.hpp"

namespace spide::test {

const Cohort& reference_cohort() {
    static const Cohort cohort = read_cohort(reference_case_folder).cohort;
    return cohort;
}

CsvTable::CsvTable(const std::filesystem::path& path) {
    CsvReader csv(path, {});
    header_ = csv.header();
    columns_.resize(header_.size());
    while (csv.next()) {
        for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].emplace_back(csv.text(i));
    }
}

const std::vector<std::string>& CsvTable::text(std::string_view column) const {
    const auto found = std::ranges::find(header_, column);
    if (found == header_.end()) throw std::out_of_range("no column " + std::string(column));
    return columns_[static_cast<std::size_t>(found - header_.begin())];
}

std::vector<double> CsvTable::numbers(std::string_view column) const {
    std::vector<double> values;
    for (const std::string& field : text(column)) {
        char* end = nullptr;
        values.push_back(field == "NA" ? std::nan("") : std::strtod(field.c_str(), &end));
        if (end == field.c_str()) throw std::invalid_argument("not a number: " + field);
    }
    return values;
}

CsvTable reference_table(std::string_view name) {
    return CsvTable(std::filesystem::path{reference_case_folder} / (std::string(name) + ".csv.gz"));
}

std::string reference_column(TypePair pair) {
    const auto& types = reference_cohort().types;
    return "CellType" + types[pair.index] + ":conditionResponder:" + types[pair.niche];
}

}  // namespace spide::test
