#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>

#include "spide/io/cohort_input.hpp"
#include "spide/pilot/pilot.hpp"
#include "spide/study/sources.hpp"
#include "study/command/command.hpp"

namespace spide::study {

/// A real cohort, in which jobs plant effects.
struct Template {
    std::string file;
    Blocks blocks;
    /// Cut into its blocks. Null in a study that was read from a store.
    std::shared_ptr<const Cohort> cohort{};
};

/// A real cohort, from which jobs simulate others.
struct PilotSource {
    std::vector<std::string> files;
    std::shared_ptr<const Pilot> pilot{};  ///< Null in a study that was read from a store.
};

/// Where a family's cohorts come from, if not from the simulator.
struct CohortSource {
    std::variant<Template, PilotSource, Command> origin;
    ReadTexts read{};
    std::string digest{};                 ///< Of all that decides its data, but for parameters and seed.
    std::vector<Parameter> parameters{};  ///< Its data parameters.

    [[nodiscard]] const Template* as_template() const { return std::get_if<Template>(&origin); }
    [[nodiscard]] const PilotSource* as_pilot() const { return std::get_if<PilotSource>(&origin); }
    [[nodiscard]] const Command* generator() const { return std::get_if<Command>(&origin); }
    [[nodiscard]] std::string_view name() const {
        return generator() ? "generator" : as_pilot() ? "pilot" : "template";
    }
    /// A template's or a pilot's, if it is at hand.
    [[nodiscard]] const Cohort* real_cohort() const;
    /// As DataSet::source.
    [[nodiscard]] std::string label() const;
    /// Raise the generator's when the same output gives other data or another truth.
    [[nodiscard]] int version() const {
        return generator() ? 1 : as_pilot() ? pilot_version : template_version;
    }
};

/// As CohortSource::digest.
[[nodiscard]] std::string hex_hash(std::string_view bytes);

/// The keys of `data` that describe a source, and are no parameters.
[[nodiscard]] Names source_keys(const CohortSource& source);

/// What a scenario refers to beyond its own text.
struct ScenarioFiles {
    /// The scenario's, absolute. If empty, no file is opened, and digests are taken as written.
    std::string folder{};
    /// By digest: the templates and pilots that were read, or that rank 0 has sent.
    std::map<std::string, std::shared_ptr<const Cohort>> templates{};
    std::map<std::string, std::string>
        digests{};              ///< Of each file and way to read it, so that it is read once.
    FileHashes option_files{};  ///< Those of all tasks. Planning fills it in, and the resolved text holds it.
    std::size_t template_bytes = 0;
    std::vector<std::filesystem::path> inputs{};  ///< The files of those.
    std::vector<std::string> notes{};             ///< On what was read and left out.
};

/// Null if the `data` of a scenario or a family name none. Throws InputError.
[[nodiscard]] std::shared_ptr<const CohortSource> read_source(const JsonNode& data, ScenarioFiles& files);

}  // namespace spide::study
