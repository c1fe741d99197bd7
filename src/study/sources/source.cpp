#include "study/sources/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include "spide/study/sources.hpp"
#include "study/cohort/settings.hpp"
#include "study/sources/cohort_bytes.hpp"

namespace spide::study {
namespace {

namespace fs = std::filesystem;

/// They reach each rank in one MPI message, which holds at most 2 GiB.
constexpr std::size_t max_template_bytes = 2'000'000'000;

std::string hex_hash(std::string_view bytes) {
    return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

std::map<std::string, std::string> read_read_options(const JsonNode& node) {
    const Names names = names_of(read_options());
    std::map<std::string, std::string> read;
    for (const JsonNode& member : node.members(names, "option of spide fit")) {
        const bool is_flag =
            read_options()[match_name(member.key(), names, "")].type == ReadOption::Type::flag;
        if (!is_flag || member.flag()) read[member.key()] = is_flag ? "" : member.text();
    }
    return read;
}

Blocks read_blocks(const JsonNode& node) {
    const std::vector<JsonNode> items = node.items();
    if (items.size() != 2) node.fail("give the numbers of columns and of rows, as in [4, 4].");
    return {items[0].whole_number(1, max_blocks_along), items[1].whole_number(1, max_blocks_along)};
}

/// Returns its digest.
std::string load(const CohortSource& source, const Template& chosen, ScenarioFiles& files) {
    std::string& digest = files.digests[fmt::format("{:?} {} {} {}", chosen.file, chosen.blocks.columns,
                                                    chosen.blocks.rows, source.read)];
    if (!digest.empty()) return digest;
    const fs::path folder = files.folder;
    CohortInput input = read_template(folder / chosen.file, source.read_options_in(folder), chosen.blocks);
    std::ranges::move(cohort_input_files(folder / chosen.file, source.read_options_in(folder)),
                      std::back_inserter(files.inputs));
    const Cohort& cohort = input.cohort;
    files.notes.push_back(fmt::format("Template {}: {} genes, {} cells, {} types and {} samples.",
                                      chosen.file, cohort.genes.size(), cohort.cells.size(),
                                      cohort.types.size(), cohort.samples.size()));
    std::ranges::move(describe(input.left_out), std::back_inserter(files.notes));
    // Of the cohort and not of its files, so that their format does not count.
    const std::string bytes = cohort_to_bytes(cohort);
    digest = hex_hash(bytes);
    if (!files.templates.contains(digest) && (files.template_bytes += bytes.size()) > max_template_bytes) {
        throw InputError(
            fmt::format("this brings the scenario's templates to {} MB; the limit is {} MB. Use fewer cells, "
                        "or split the study.",
                        files.template_bytes / 1'000'000, max_template_bytes / 1'000'000));
    }
    files.templates[digest] = std::make_shared<const Cohort>(std::move(input.cohort));
    return digest;
}

void read_template_source(const JsonNode& data, const JsonNode& file, ScenarioFiles& files,
                          CohortSource& source) {
    auto& chosen = source.origin.emplace<Template>(Template{file.text(), {}});
    if (const auto blocks = data.find("blocks")) chosen.blocks = read_blocks(*blocks);
    if (!files.folder.empty()) {
        try {
            source.digest = load(source, chosen, files);
        } catch (const InputError& error) {
            const bool names_option = std::string_view(error.what()).find(" --") != std::string_view::npos;
            file.fail(
                fmt::format("{}{}", error.what(),
                            names_option ? R"( Such options go under "read", without their dashes.)" : ""));
        }
    } else if (const auto digest = data.find("digest")) {
        source.digest = digest->text();
    }
    if (const auto known = files.templates.find(source.digest); known != files.templates.end())
        chosen.cohort = known->second;
    source.parameters = concatenated({template_fields().parameters()});
}

void read_generator_source(const JsonNode& data, const std::string& folder, CohortSource& source) {
    auto& command = source.origin.emplace<Command>(read_command(data, CommandRole::generator, folder));
    std::string text = "generator " + command.digest;
    for (const auto& [option, value] : source.read) text += fmt::format("\n{} {}", option, value);
    command.digest = source.digest = hex_hash(text);
    source.parameters = command.parameters();
}

}  // namespace

CohortReadOptions CohortSource::read_options_in(const fs::path& folder) const {
    CohortReadOptions options;
    for (const ReadOption& option : read_options()) {
        const auto given = read.find(std::string(option.name));
        if (given == read.end()) continue;
        option.set(options,
                   option.type == ReadOption::Type::file ? (folder / given->second).string() : given->second);
    }
    return options;
}

std::string CohortSource::label() const {
    return fmt::format(
        "{} {}", name(),
        generator() ? fmt::to_string(fmt::join(generator()->words, " ")) : as_template()->file);
}

Parameters Task::data_parameters() const {
    return source ? source->parameters : domain->data;
}

const Command* Task::generator() const {
    return source ? source->generator() : nullptr;
}

Names source_keys(const CohortSource& source) {
    if (source.generator()) return {"command", "options", "timeout", "files", "hashes", "read"};
    return {"template", "blocks", "digest", "read"};
}

std::shared_ptr<const CohortSource> read_source(const JsonNode& data, ScenarioFiles& files) {
    const auto file = data.find("template");
    const bool has_command = data.find("command").has_value();
    if (!file && !has_command) return nullptr;
    if (file && has_command) data.fail(R"(data come from a "template" or a "command". Keep one.)");
    const auto source = std::make_shared<CohortSource>();
    if (const auto read = data.find("read")) source->read = read_read_options(*read);
    file ? read_template_source(data, *file, files, *source)
         : read_generator_source(data, files.folder, *source);
    return source;
}

}  // namespace spide::study
