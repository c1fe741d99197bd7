#include "io/image/imzml_header.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <limits>
#include <map>
#include <pugixml.hpp>

#include "io/text/parse_number.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// Some two million spectra. The parsed tree takes about four times the text.
constexpr std::uintmax_t max_xml_bytes = std::uintmax_t{4} << 30;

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
    {{"IMS:1000090", "MD5"}, {"IMS:1000091", "SHA1"}, {"IMS:1000092", "SHA256"}}};
constexpr std::array<std::pair<std::string_view, NumberType>, 6> number_types{{
    {"MS:1000521", NumberType::float32},
    {"MS:1000523", NumberType::float64},
    {"MS:1000519", NumberType::int32},
    {"MS:1000522", NumberType::int64},
    {"IMS:1000141", NumberType::int32},
    {"IMS:1000142", NumberType::int64},
}};

/// cvParam elements by accession.
using Terms = std::map<std::string_view, pugi::xml_node>;

void add_own_terms(pugi::xml_node element, Terms& terms) {
    for (const auto param : element.children("cvParam")) terms[param.attribute("accession").value()] = param;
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
            add_own_terms(group, groups_[group.attribute("id").value()]);
        }
    }

    ImzmlHeader read() {
        ImzmlHeader header;
        const Terms content = terms_of(root_.child("fileDescription").child("fileContent"));
        header.uuid = hexadecimal_digits(required(content, uuid_term));
        for (const auto& [accession, algorithm] : checksum_terms) {
            if (!content.contains(accession)) continue;
            auto digits = hexadecimal_digits(content.at(accession));
            if (!digits.empty()) header.checksums.push_back({algorithm, std::move(digits)});
        }

        const auto list = root_.child("run").child("spectrumList");
        for (const auto spectrum : list.children("spectrum")) {
            ++spectrum_number_;
            header.pixels.push_back(position_of(spectrum));
            header.spectra.push_back({array_of(spectrum, mz_term), array_of(spectrum, intensity_term)});
            if (const auto& [mz, intensities] = header.spectra.back(); mz.n_values != intensities.n_values) {
                fail(fmt::format("it has {} m/z values but {} intensities", mz.n_values,
                                 intensities.n_values));
            }
        }
        spectrum_number_ = 0;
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
            if (group != groups_.end()) terms.insert(group->second.begin(), group->second.end());
        }
        add_own_terms(element, terms);
        return terms;
    }

    [[nodiscard]] pugi::xml_node required(const Terms& terms, Term term) const {
        const auto found = terms.find(term.accession);
        if (found == terms.end()) fail(fmt::format("the {} ({}) is missing", term.name, term.accession));
        return found->second;
    }

    [[nodiscard]] std::int64_t integer(const Terms& terms, Term term, std::int64_t least = 0,
                                       std::int64_t most = std::numeric_limits<std::int64_t>::max()) const {
        const auto text = boost::trim_copy(std::string(required(terms, term).attribute("value").value()));
        const auto value = parse_number<std::int64_t>(text);
        if (!value || *value < least || *value > most) {
            fail(fmt::format("the {} is {}, not a whole number from {} to {}", term.name, excerpt(text),
                             least, most));
        }
        return *value;
    }

    [[nodiscard]] Pixel position_of(pugi::xml_node spectrum) const {
        const Terms terms = terms_of(spectrum.child("scanList").child("scan"));
        return {static_cast<std::int32_t>(integer(terms, x_term, -max_coordinate, max_coordinate)),
                static_cast<std::int32_t>(integer(terms, y_term, -max_coordinate, max_coordinate))};
    }

    [[nodiscard]] NumberType type_of(const Terms& terms, Term kind) const {
        for (const auto& [accession, type] : number_types) {
            if (terms.contains(accession)) return type;
        }
        fail(fmt::format("the {} is not of 32- or 64-bit numbers", kind.name), ", with one of those");
    }

    void check_compression(const Terms& terms) const {
        for (const auto& [accession, param] : terms) {
            if (accession == zlib_accession || accession == no_compression_accession) continue;
            const std::string_view name = param.attribute("name").value();
            if (name.find("compression") != std::string_view::npos) {
                fail(fmt::format("it uses {}", excerpt(name)), ", with zlib or no compression");
            }
        }
    }

    [[nodiscard]] ExternalArray array_of(pugi::xml_node spectrum, Term kind) const {
        for (const auto array : spectrum.child("binaryDataArrayList").children("binaryDataArray")) {
            const Terms terms = terms_of(array);
            if (!terms.contains(kind.accession)) continue;
            check_compression(terms);
            return {static_cast<std::uint64_t>(integer(terms, offset_term)),
                    static_cast<std::uint64_t>(integer(terms, length_term)),
                    static_cast<std::uint64_t>(integer(terms, encoded_length_term)), type_of(terms, kind),
                    terms.contains(zlib_accession)};
        }
        fail(fmt::format("it has no {}", kind.name));
    }

    const std::filesystem::path& path_;
    pugi::xml_node root_;
    std::map<std::string_view, Terms> groups_;
    std::size_t spectrum_number_ = 0;  ///< From 1, while one is being read.
};

}  // namespace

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

    ImzmlHeader header = HeaderReader(path, document.child("mzML")).read();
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
