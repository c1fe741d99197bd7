#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace spide {

struct Column {
    std::string name;
    /// NaN marks a missing number.
    std::variant<std::vector<std::string>, std::vector<std::int64_t>, std::vector<double>> values;
};

/// Key columns, then for each metric m the columns m (the mean), m_sd, m_se, m_n, m_median, m_q1 and m_q3.
struct Table {
    std::string name;
    std::vector<Column> columns;  ///< All of one length.
};

}  // namespace spide
