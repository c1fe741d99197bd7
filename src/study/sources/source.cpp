#include "study/sources/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include "study/cohort/settings.hpp"
#include "study/sources/cohort_bytes.hpp"

namespace spide::study {
namespace {

namespace fs = std::filesystem;

/// They reach each rank in one MPI message, which holds at most 2 GiB.
constexpr std::size_t max_template_bytes = 2'000'000'000;

/// One text, or a list of them.
std::vector<std::string> one_or_more_texts(const JsonNode& node) {
    if (node.is_text()) return {node.text()};
    std::vector<std::string> texts;
    for (const JsonNode& item : node.items()) texts.push_back(item.text());
    return texts;
}

ReadTexts read_read_options(const JsonNode& node) {
    const Names names = names_of(read_options());
    ReadTexts read;
    for (const JsonNode& member : node.members(names, "option of spide fit")) {
        const ReadOption& option = read_options()[match_name(member.key(), names, "")];
        if (option.type == ReadOption::Type::flag) {
            if (member.flag()) read.emplace(member.key(), "");
            continue;
        }
        for (const std::string& text :
             option.repeats ? one_or_more_texts(member) : std::vector{member.text()})
            read.emplace(member.key(), text);
    }
    return read;
}

Blocks read_blocks(const JsonNode& node) {
    const std::vector<JsonNode> items = node.items();
    if (items.size() != 2) node.fail("give the numbers of columns and of rows, as in [4, 4].");
    return {items[0].whole_number(1, max_blocks_along), items[1].whole_number(1, max_blocks_along)};
}

/// Of a template or a pilot. Returns its digest.
std::string load(const CohortSource& source, ScenarioFiles& files) {
    const Template* real = source.as_template();
    const std::vector<std::string> names = real ? std::vector{real->file} : source.as_pilot()->files;
    const Blocks blocks = real ? real->blocks : Blocks{};
    std::string& digest = files.digests[fmt::format("{} {} {} {} {}", source.name(), names, blocks.columns,
                                                    blocks.rows, source.read)];
    if (!digest.empty()) return digest;
    std::vector<fs::path> paths;
    paths.reserve(names.size());
    for (const std::string& name : names) paths.push_back(fs::path(files.folder) / name);
    const CohortReadOptions options = read_options_in(files.folder, source.read);
    std::vector<std::string> notes;
    CohortInput input =
        real ? read_template(paths.front(), options, blocks) : read_pilot(paths, options, notes);
    std::ranges::move(cohort_input_files(paths, options), std::back_inserter(files.inputs));
    const Cohort& cohort = input.cohort;
    files.notes.push_back(fmt::format("{} {}: {} genes, {} cells, {} types and {} samples.",
                                      real ? "Template" : "Pilot", fmt::join(names, ", "),
                                      cohort.genes.size(), cohort.cells.size(), cohort.types.size(),
                                      cohort.samples.size()));
    std::ranges::move(notes, std::back_inserter(files.notes));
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

/// Sets the source's digest. Returns its cohort, or null if that is not at hand.
std::shared_ptr<const Cohort> find_real_cohort(const JsonNode& data, const JsonNode& file,
                                               ScenarioFiles& files, CohortSource& source) {
    if (!files.folder.empty()) {
        try {
            source.digest = load(source, files);
        } catch (const InputError& error) {
            const bool names_option = std::string_view(error.what()).find(" --") != std::string_view::npos;
            file.fail(
                fmt::format("{}{}", error.what(),
                            names_option ? R"( Such options go under "read", without their dashes.)" : ""));
        }
    } else if (const auto digest = data.find("digest")) {
        source.digest = digest->text();
    }
    const auto known = files.templates.find(source.digest);
    return known == files.templates.end() ? nullptr : known->second;
}

void read_template_source(const JsonNode& data, const JsonNode& file, ScenarioFiles& files,
                          CohortSource& source) {
    auto& chosen = source.origin.emplace<Template>(Template{file.text(), {}});
    if (const auto blocks = data.find("blocks")) chosen.blocks = read_blocks(*blocks);
    chosen.cohort = find_real_cohort(data, file, files, source);
    source.parameters = concatenated({template_fields().parameters()});
}

void read_pilot_source(const JsonNode& data, const JsonNode& names, ScenarioFiles& files,
                       CohortSource& source) {
    auto& chosen = source.origin.emplace<PilotSource>(PilotSource{one_or_more_texts(names)});
    if (auto cohort = find_real_cohort(data, names, files, source))
        chosen.pilot = std::make_shared<const Pilot>(std::move(cohort));
    source.parameters = concatenated({pilot_fields().parameters()});
}

void read_generator_source(const JsonNode& data, const std::string& folder, CohortSource& source) {
    auto& command = source.origin.emplace<Command>(read_command(data, CommandRole::generator, folder));
    std::string text = "generator " + command.digest;
    for (const auto& [option, value] : source.read) text += fmt::format("\n{} {}", option, value);
    command.digest = source.digest = hex_hash(text);
    source.parameters = command.parameters();
}

}  // namespace

std::string hex_hash(std::string_view bytes) {
    return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

const Cohort* CohortSource::real_cohort() const {
    if (as_template()) return as_template()->cohort.get();
    return as_pilot() && as_pilot()->pilot ? &as_pilot()->pilot->cohort() : nullptr;
}

std::string CohortSource::label() const {
    if (as_template()) return "template " + as_template()->file;
    return fmt::format("{} {}", name(), fmt::join(generator() ? generator()->words : as_pilot()->files, " "));
}

Parameters Task::data_parameters() const {
    return source ? source->parameters : domain->data;
}

const Command* Task::generator() const {
    return source ? source->generator() : nullptr;
}

Names source_keys(const CohortSource& source) {
    if (source.generator()) return {"command", "options", "timeout", "files", "hashes", "read"};
    if (source.as_pilot()) return {"pilot", "digest", "read"};
    return {"template", "blocks", "digest", "read"};
}

std::shared_ptr<const CohortSource> read_source(const JsonNode& data, ScenarioFiles& files) {
    const auto file = data.find("template");
    const bool has_command = data.find("command").has_value();
    const auto pilot = data.find("pilot");
    const int n_named = int{file.has_value()} + int{pilot.has_value()} + int{has_command};
    if (n_named == 0) return nullptr;
    if (n_named > 1) data.fail(R"(data come from a "pilot", a "template" or a "command". Keep one.)");
    const auto source = std::make_shared<CohortSource>();
    if (const auto read = data.find("read")) source->read = read_read_options(*read);
    if (file) read_template_source(data, *file, files, *source);
    if (pilot) read_pilot_source(data, *pilot, files, *source);
    if (has_command) read_generator_source(data, files.folder, *source);
    return source;
}

}  // namespace spide::study
