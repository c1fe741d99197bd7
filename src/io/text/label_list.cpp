#include "io/text/label_list.hpp"

#include "io/text/spelling.hpp"

namespace spide {

std::uint32_t LabelsBuilder::code_of(std::string_view text) {
    if (text == last_text_) return last_code_;
    last_text_ = text;
    std::string label = plain_label(text);
    const bool is_genotype = label == "Null" || label == "null";
    if (is_missing(label) && !is_genotype) return last_code_ = LabelList::missing;
    const auto [level, is_new] = codes_.try_emplace(label, labels_.levels.size());
    if (is_new) labels_.levels.push_back(std::move(label));
    return last_code_ = level->second;
}

}  // namespace spide
