#include "study/command/name_column.hpp"

#include <fmt/format.h>

#include "io/text/spelling.hpp"
#include "spide/io/excerpt.hpp"

namespace spide::study {

NameColumn::NameColumn(const CsvReader& csv, std::string_view column, std::span<const std::string> names)
    : csv_(csv), column_(csv.column(column)), names_(names) {
    std::vector<std::string> ambiguous;
    for (std::uint32_t i = 0; i < names.size(); ++i) {
        exact_.emplace(names[i], i);
        if (!in_any_case_.emplace(lower_case(names[i]), i).second) ambiguous.push_back(lower_case(names[i]));
    }
    for (const std::string& name : ambiguous) in_any_case_.erase(name);
}

std::uint32_t NameColumn::place() const {
    const std::string_view text = csv_.text(column_);
    if (const auto found = exact_.find(std::string(text)); found != exact_.end()) return found->second;
    if (const auto found = in_any_case_.find(lower_case(plain_label(text))); found != in_any_case_.end())
        return found->second;
    csv_.fail(fmt::format("column {} holds {}, which is not in the cohort. Use its names, such as {}.",
                          excerpt(csv_.header()[column_]), excerpt(text), excerpt(names_.front())));
}

}  // namespace spide::study
