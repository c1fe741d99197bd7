#include "io/image/imzml_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <map>
#include <pugixml.hpp>

#include "io/text/parse_number.hpp"
#include "io/text/spelling.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// Some two million spectra. The parsed tree takes about four times the text.
constexpr std::uintmax_t max_xml_bytes = std::uintmax_t{4} << 30;

/// Fewer cannot trace a peak with the noise around it, so they are peaks whatever the file calls them.
constexpr std::uint64_t min_profile_points = 10;

/// A term of the PSI-MS or the imaging MS vocabulary.
struct Term {
    std::string_view accession;
    const char* name;
};

constexpr Term uuid_term{"IMS:1000080", "universally unique identifier"};
constexpr Term x_term{"IMS:1000050", "position x"};
constexpr Term y_term{"IMS:1000051", "position y"};
constexpr Term offset_term{"IMS:1000102", "external offset"};
constexpr Term length_term{"IMS:1000103", "external array length"};
constexpr Term encoded_length_term{"IMS:1000104", "external encoded length"};
constexpr Term mz_term{"MS:1000514", "m/z array"};
constexpr Term intensity_term{"MS:1000515", "intensity array"};
constexpr std::string_view zlib_accession = "MS:1000574";
constexpr std::string_view no_compression_accession = "MS:1000576";
constexpr std::array<Term, 3> checksum_terms{
    {{"IMS:1000091", "SHA1"}, {"IMS:1000092", "SHA256"}, {"IMS:1000090", "MD5"}}};
constexpr std::string_view mobility_accession = "MS:1003006";

/// Two terms that exclude each other, in the order of the enumerators after the first.
using Alternatives = std::array<Term, 2>;
constexpr Alternatives polarity_terms{{{"MS:1000130", "positive scan"}, {"MS:1000129", "negative scan"}}};
constexpr Alternatives type_terms{{{"MS:1000127", "centroid spectrum"}, {"MS:1000128", "profile spectrum"}}};

constexpr std::array<std::pair<Term, NumberType>, 8> number_types{{
    {{"MS:1000521", "32-bit float"}, NumberType::float32},
    {{"MS:1000523", "64-bit float"}, NumberType::float64},
    {{"MS:1000519", "32-bit integer"}, NumberType::int32},
    {{"MS:1000522", "64-bit integer"}, NumberType::int64},
    {{"IMS:1000141", "32-bit integer"}, NumberType::int32},
    {{"IMS:1000142", "64-bit integer"}, NumberType::int64},
    {{"IMS:1100000", "8-bit integer"}, NumberType::int8},
    {{"IMS:1100001", "16-bit integer"}, NumberType::int16},
}};

/// The cvParam elements of an element. There are a handful, so a search beats a tree.
class Terms {
public:
    struct Param {
        std::string_view accession;
        std::string_view name;
        pugi::xml_node node;
    };

    void add_own(pugi::xml_node element) {
        for (const auto param : element.children("cvParam"))
            params_.push_back({param.attribute("accession").value(), param.attribute("name").value(), param});
    }
    void add(const Terms& other) { params_.insert(params_.end(), other.begin(), other.end()); }

    /// The last of that accession, or null.
    [[nodiscard]] const Param* find(std::string_view accession) const {
        const auto found = std::find_if(params_.rbegin(), params_.rend(),
                                        [&](const Param& param) { return param.accession == accession; });
        return found == params_.rend() ? nullptr : &*found;
    }
    [[nodiscard]] bool contains(std::string_view accession) const { return find(accession) != nullptr; }
    [[nodiscard]] const Param* begin() const { return params_.data(); }
    [[nodiscard]] const Param* end() const { return params_.data() + params_.size(); }

private:
    std::vector<Param> params_;
};

/// 1 or 2 for the one alternative that is there, and 0 for neither or both.
std::size_t chosen_of(const Terms& terms, const Alternatives& alternatives) {
    const bool first = terms.contains(alternatives[0].accession);
    return first == terms.contains(alternatives[1].accession) ? 0 : first ? 1 : 2;
}

/// R writes 100000 as 1e+05, and Python may write 1 as 1.0.
std::optional<std::int64_t> whole_number_of(std::string_view text) {
    if (const auto value = parse_number<std::int64_t>(text)) return value;
    const auto value = parse_number<double>(text);
    if (!value || *value != std::trunc(*value) || std::abs(*value) >= 0x1p53) return std::nullopt;
    return static_cast<std::int64_t>(*value);
}

/// Without the braces and hyphens that writers add.
std::string hexadecimal_digits(pugi::xml_node param) {
    std::string digits;
    for (const char letter : std::string_view(param.attribute("value").value())) {
        const auto c = static_cast<unsigned char>(letter);
        if (std::isxdigit(c) != 0) digits += static_cast<char>(std::tolower(c));
    }
    return digits;
}

class HeaderReader {
public:
    HeaderReader(const std::filesystem::path& path, pugi::xml_node root) : path_(path), root_(root) {
        for (const auto group : root.child("referenceableParamGroupList").children()) {
            groups_[group.attribute("id").value()].add_own(group);
        }
    }

    ImzmlHeader read() {
        ImzmlHeader header;
        const Terms content = terms_of(root_.child("fileDescription").child("fileContent"));
        header.uuid = hexadecimal_digits(required(content, uuid_term));
        for (const auto& [accession, algorithm] : checksum_terms) {
            const auto* param = content.find(accession);
            auto digits = param != nullptr ? hexadecimal_digits(param->node) : "";
            if (!digits.empty()) header.checksums.push_back({algorithm, std::move(digits)});
        }

        const auto list = root_.child("run").child("spectrumList");
        for (const auto spectrum : list.children("spectrum")) {
            ++spectrum_number_;
            Terms terms = terms_of(spectrum);
            terms.add(terms_of(spectrum.child("scanList").child("scan")));
            header.pixels.push_back(position_of(terms));
            declare(header.polarity, terms, polarity_terms);
            declare(header.type, terms, type_terms);
            header.spectra.push_back(arrays_of(spectrum));
            if (const auto& [mz, intensities] = header.spectra.back(); mz.n_values != intensities.n_values) {
                fail(fmt::format("it has {} m/z values but {} intensities", mz.n_values,
                                 intensities.n_values));
            }
        }
        spectrum_number_ = 0;
        if (header.polarity == Polarity::undeclared) declare(header.polarity, content, polarity_terms);
        if (header.type == SpectrumType::declared) declare(header.type, content, type_terms);
        const auto is_short = [](const SpectrumArrays& each) {
            return each.mz.n_values < min_profile_points;
        };
        if (header.type == SpectrumType::profile && std::ranges::all_of(header.spectra, is_short))
            header.type = SpectrumType::centroid;
        if (header.spectra.empty()) fail("it lists no spectra");
        if (const auto count = list.attribute("count").as_ullong(); count > header.spectra.size()) {
            fail(fmt::format("it announces {} spectra but lists {}", count, header.spectra.size()));
        }
        return header;
    }

private:
    [[noreturn]] void fail(std::string_view problem, std::string_view advice = "") const {
        const auto place = spectrum_number_ > 0 ? fmt::format(", spectrum {}", spectrum_number_) : "";
        throw InputError(fmt::format("{}{}: {}. Export the image as imzML again{}.", path_.string(), place,
                                     problem, advice));
    }

    [[nodiscard]] Terms terms_of(pugi::xml_node element) const {
        Terms terms;
        for (const auto reference : element.children("referenceableParamGroupRef")) {
            const auto group = groups_.find(reference.attribute("ref").value());
            if (group != groups_.end()) terms.add(group->second);
        }
        terms.add_own(element);
        return terms;
    }

    [[nodiscard]] pugi::xml_node required(const Terms& terms, Term term) const {
        const auto* found = terms.find(term.accession);
        if (found == nullptr) fail(fmt::format("the {} ({}) is missing", term.name, term.accession));
        return found->node;
    }

    [[nodiscard]] std::int64_t integer(const Terms& terms, Term term, std::int64_t least = 0,
                                       std::int64_t most = std::numeric_limits<std::int64_t>::max()) const {
        const auto text = trimmed(required(terms, term).attribute("value").value());
        const auto value = whole_number_of(text);
        if (!value || *value < least || *value > most) {
            fail(fmt::format("the {} is {}, not a whole number from {} to {}", term.name, excerpt(text),
                             least, most));
        }
        return *value;
    }

    [[nodiscard]] Pixel position_of(const Terms& terms) const {
        return {static_cast<std::int32_t>(integer(terms, x_term, -max_coordinate, max_coordinate)),
                static_cast<std::int32_t>(integer(terms, y_term, -max_coordinate, max_coordinate))};
    }

    template <class Enum>
    void declare(Enum& known, const Terms& terms, const Alternatives& alternatives) const {
        const std::size_t chosen = chosen_of(terms, alternatives);
        if (chosen == 0) return;
        if (known != Enum{} && known != static_cast<Enum>(chosen)) {
            fail(fmt::format("it is a {}, but an earlier one is a {}", alternatives.at(chosen - 1).name,
                             alternatives.at(2 - chosen).name),
                 ", with a file for each kind, and analyse them apart");
        }
        known = static_cast<Enum>(chosen);
    }

    /// Some writers give the accession of another width. The name counts where the lengths bear it out.
    [[nodiscard]] NumberType type_of(const Terms& terms, Term kind, const ExternalArray& array) const {
        for (const auto& [term, type] : number_types) {
            const auto* param = terms.find(term.accession);
            if (param == nullptr) continue;
            if (array.zlib || array.n_bytes == array.n_values * size_of(type)) return type;
            for (const auto& [named, other] : number_types) {
                if (param->name == named.name && array.n_bytes == array.n_values * size_of(other))
                    return other;
            }
            return type;
        }
        fail(fmt::format("the {} is not of 32- or 64-bit floats, or of integers", kind.name),
             ", with one of those");
    }

    void check_compression(const Terms& terms) const {
        for (const auto& param : terms) {
            if (param.accession == zlib_accession || param.accession == no_compression_accession) continue;
            if (param.name.find("compression") != std::string_view::npos) {
                fail(fmt::format("it uses {}", excerpt(param.name)), ", with zlib or no compression");
            }
        }
    }

    [[nodiscard]] ExternalArray array_of(const Terms& terms, Term kind) const {
        check_compression(terms);
        ExternalArray array{.offset = static_cast<std::uint64_t>(integer(terms, offset_term)),
                            .n_values = static_cast<std::uint64_t>(integer(terms, length_term)),
                            .n_bytes = static_cast<std::uint64_t>(integer(terms, encoded_length_term)),
                            .zlib = terms.contains(zlib_accession)};
        array.type = type_of(terms, kind, array);
        return array;
    }

    [[nodiscard]] SpectrumArrays arrays_of(pugi::xml_node spectrum) const {
        const auto is_mobility = [](const Terms::Param& param) {
            return param.accession == mobility_accession ||
                   param.name.find("mobility") != std::string_view::npos;
        };
        std::optional<ExternalArray> mz;
        std::optional<ExternalArray> intensities;
        for (const auto array : spectrum.child("binaryDataArrayList").children("binaryDataArray")) {
            const Terms terms = terms_of(array);
            if (!mz && terms.contains(mz_term.accession)) {
                mz = array_of(terms, mz_term);
            } else if (!intensities && terms.contains(intensity_term.accession)) {
                intensities = array_of(terms, intensity_term);
            } else if (std::ranges::any_of(terms, is_mobility)) {
                fail("it has ion mobilities, and ions that only they tell apart would be merged",
                     ", for one range of mobility or summed over all");
            }
        }
        if (!mz || !intensities) fail(fmt::format("it has no {}", mz ? intensity_term.name : mz_term.name));
        return {*mz, *intensities};
    }

    const std::filesystem::path& path_;
    pugi::xml_node root_;
    std::map<std::string_view, Terms> groups_;
    std::size_t spectrum_number_ = 0;  ///< From 1, while one is being read.
};

}  // namespace

std::uint64_t size_of(NumberType type) {
    constexpr std::array<std::uint64_t, 6> sizes{4, 8, 1, 2, 4, 8};
    return sizes.at(static_cast<std::size_t>(type));
}

ImzmlHeader read_imzml_header(const std::filesystem::path& path) {
    std::error_code error;
    const auto n_bytes = std::filesystem::file_size(path, error);
    if (error) {
        throw InputError(
            fmt::format("{}: cannot open it ({}). Check the path.", path.string(), error.message()));
    }
    if (n_bytes > max_xml_bytes) {
        throw InputError(fmt::format("{}: it is larger than the limit of {} GiB. Export a part of the image.",
                                     path.string(), max_xml_bytes >> 30));
    }
    pugi::xml_document document;
    if (const auto parsed = document.load_file(path.c_str()); !parsed) {
        throw InputError(
            fmt::format("{}, byte {}: cannot read it as XML ({}). Copy or export the file again.",
                        path.string(), parsed.offset, parsed.description()));
    }

    const auto wrapper = document.child("indexedmzML");
    const auto root = wrapper.empty() ? document.child("mzML") : wrapper.child("mzML");
    ImzmlHeader header = HeaderReader(path, root).read();
    if (const auto repeated = PixelIndex(header.pixels).repeated()) {
        const auto [x, y] = header.pixels[repeated->first];
        throw InputError(
            fmt::format("{}: spectra {} and {} are both at x = {}, y = {}. Export one section, "
                        "with one spectrum for each pixel.",
                        path.string(), repeated->first + 1, repeated->second + 1, x, y));
    }
    return header;
}

}  // namespace spide
