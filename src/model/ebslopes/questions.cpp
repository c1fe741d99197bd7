#include "model/ebslopes/questions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/ebslopes/constants.hpp"
#include "spide/data/conditions.hpp"
#include "spide/error.hpp"
#include "spide/model/labellings.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Side = Question::Side;

/// Patients that a design must leave over: one for the tested column, and two for the residuals.
constexpr std::size_t least_free = 3;

std::vector<Patient> every_sample(std::size_t n_samples) {
    std::vector<Patient> patients(n_samples);
    for (std::uint32_t sample = 0; sample < n_samples; ++sample) patients[sample].sample = sample;
    return patients;
}

const SampleColumn& needed_column(const Cohort& cohort, std::string_view name) {
    if (const SampleColumn* column = find_sample_column(cohort, name)) return *column;
    std::vector<std::string_view> names;
    for (const SampleColumn& column : cohort.sample_columns) names.push_back(column.name);
    throw InputError(fmt::format("the samples have no column {:?}. {}", name,
                                 names.empty() ? "They have none beside the condition."
                                               : fmt::format("Choose from {:?}.", fmt::join(names, ", "))));
}

/// A number is one column, and labels are an indicator of each but the first.
MatrixXd covariate_columns(const SampleColumn& covariate) {
    if (const auto* numbers = std::get_if<SampleColumn::Numbers>(&covariate.values))
        return VectorXd::Map(numbers->data(), std::ssize(*numbers));
    const auto& labels = std::get<SampleColumn::Labels>(covariate.values);
    const std::set<std::string> levels(labels.begin(), labels.end());
    MatrixXd columns = MatrixXd::Zero(std::ssize(labels), std::ssize(levels));
    for (Index i = 0; const std::string& label : labels)
        columns(i++, std::distance(levels.begin(), levels.find(label))) = 1;
    return columns.rightCols(columns.cols() - 1);
}

/// Adds them one at a time, so that a refusal can name the one at fault. Returns those that change nothing.
std::set<std::string> add_covariates(const Cohort& cohort, std::span<const std::string> names,
                                     Question& question) {
    const auto patients = every_sample(cohort.samples.size());
    // A level with too few samples is left untested, whatever the covariates.
    const bool could_be_asked = question.can_be_asked_of(patients);
    std::set<std::string> idle;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const std::size_t n_free_before = question.design_of(patients).n_free();
        const MatrixXd columns = covariate_columns(needed_column(cohort, names[i]));
        question.covariates.conservativeResize(columns.rows(), question.covariates.cols() + columns.cols());
        question.covariates.rightCols(columns.cols()) = columns;
        const PatientDesign design = question.design_of(patients);
        if (design.n_free() == n_free_before) idle.insert(names[i]);
        if (!could_be_asked) continue;
        const std::string before = i > 0 ? fmt::format(", with {:?},", fmt::join(names.first(i), ", ")) : "";
        if (design.n_free() < least_free) {
            throw InputError(fmt::format(
                "the covariate {:?}{} leaves too few patients: of {} samples, the strata and covariates use "
                "up {}, and the test needs {} more. Leave out a covariate, or join some of its groups.",
                names[i], before, patients.size(), patients.size() - design.n_free(), least_free));
        }
        if (design.contrast(question.tested).isZero(0)) {
            throw InputError(
                fmt::format("the covariate {:?}{} is confounded with the condition: it tells exactly which "
                            "condition a sample has, so no data can tell their effects apart. Leave it out, "
                            "and read each call as due to either.",
                            names[i], before));
        }
    }
    return idle;
}

Question two_sided_question(const Cohort& cohort, Comparison comparison, std::span<const double> values) {
    Question question{
        std::move(comparison), cohort.samples, VectorXd::Map(values.data(), std::ssize(values)), {}, {}};
    const double middle = question.tested.mean();
    for (const double value : values) question.sides.push_back(value > middle ? Side::high : Side::low);
    return question;
}

Question level_question(const Cohort& cohort, const SampleColumn& column, std::size_t level) {
    const std::vector<double> places = condition_values(cohort, &column);
    const std::uint32_t n_strata = std::ranges::max(cohort.samples, {}, &Sample::stratum).stratum + 1;
    Question question{
        {Comparison::Kind::level, fmt::format("{} vs {}", column.levels[level], column.levels[0]), level},
        cohort.samples,
        VectorXd::Zero(std::ssize(places)),
        {},
        std::vector(places.size(), Side::low)};
    for (std::size_t i = 0; i < places.size(); ++i) {
        const auto place = static_cast<std::uint32_t>(places[i]);
        if (place == level) {
            question.tested[static_cast<Index>(i)] = 1;
            question.sides[i] = Side::high;
        } else if (place != 0) {
            question.samples[i].stratum += n_strata * place;
            question.sides[i] = Side::neither;
        }
    }
    return question;
}

QuestionFamily condition_questions(const Cohort& cohort, const SampleColumn* column) {
    const std::vector<double> values = condition_values(cohort, column);
    if (column && std::holds_alternative<SampleColumn::Labels>(column->values)) {
        QuestionFamily family;
        for (std::size_t level = 1; level < column->levels.size(); ++level)
            family.push_back(level_question(cohort, *column, level));
        return family;
    }
    if (column) return {two_sided_question(cohort, {Comparison::Kind::trend, "trend"}, values)};
    const std::string contrast = fmt::format("{} vs {}", cohort.tested_condition, cohort.reference_condition);
    return {two_sided_question(cohort, {Comparison::Kind::groups, contrast}, values)};
}

void check_comparable(const QuestionFamily& family) {
    const auto patients = every_sample(family[0].samples.size());
    const auto is_explained = [&](const Question& question) {
        return question.design_of(patients).contrast(question.tested).isZero(0);
    };
    const bool has_both_sides = family[0].tested.minCoeff() < family[0].tested.maxCoeff();
    if (has_both_sides && std::ranges::all_of(family, is_explained))
        throw InputError(
            "no stratum holds both conditions, so they cannot be compared. Give --strata-column none.");
}

/// Whether the strata look like patients who each gave a sample of several conditions.
bool are_paired(const Cohort& cohort, const SampleColumn* column) {
    std::set<std::uint32_t> strata;
    std::set<std::pair<std::uint32_t, double>> kinds;
    for (std::size_t i = 0; const double value : condition_values(cohort, column)) {
        strata.insert(cohort.samples[i].stratum);
        kinds.emplace(cohort.samples[i++].stratum, value);
    }
    // With a number for its condition, hardly two samples of a slide are alike.
    constexpr std::size_t most_of_a_patient = 3;
    const bool is_trend = column && std::holds_alternative<SampleColumn::Numbers>(column->values);
    const std::size_t n = cohort.samples.size();
    return kinds.size() == n && strata.size() > 1 && strata.size() < n &&
           (!is_trend || n <= most_of_a_patient * strata.size());
}

Question pooled_question(const Cohort& cohort, const SampleColumn* column) {
    if (are_paired(cohort, column)) {
        throw InputError(
            "the pooled test takes each sample for a patient, but these samples are paired. Run it alone, "
            "with the patients as --sample-column and their samples as --section-column.");
    }
    Question question{{Comparison::Kind::pooled},
                      cohort.samples,
                      VectorXd::Ones(std::ssize(cohort.samples)),
                      {},
                      std::vector(cohort.samples.size(), Side::both)};
    for (Sample& sample : question.samples) sample.stratum = 0;
    return question;
}

/// To flip a patient's sign is to swap the two halves of a pair.
std::vector<VectorXd> sign_flips(Index n_samples, Stream stream) {
    std::vector<SampleLabel> halves;
    for (std::uint32_t i = 0; i < n_samples; ++i) halves.insert(halves.end(), {{1, i}, {-1, i}});
    std::vector<VectorXd> flips;
    for (const Donors& donors : other_labellings(halves, ebslopes_constants.n_labellings, stream).donors) {
        VectorXd& signs = flips.emplace_back(n_samples);
        for (Index i = 0; i < n_samples; ++i)
            signs[i] = halves[donors[2 * static_cast<std::size_t>(i)]].value;
    }
    return flips;
}

}  // namespace

PatientDesign Question::design_of(std::span<const Patient> patients) const {
    using enum PatientDesign::Means;
    return {samples, patients, covariates, comparison.kind == Comparison::Kind::pooled ? none : of_strata};
}

bool Question::can_be_asked_of(std::span<const Patient> patients) const {
    std::array<std::size_t, 4> n{};
    for (const Patient& patient : patients) ++n[static_cast<std::size_t>(sides[patient.sample])];
    const auto [n_low, n_high, n_both, n_neither] = n;
    if (std::min(n_low, n_high) + n_both < 2) return false;
    const PatientDesign design = design_of(patients);
    return design.n_free() >= least_free && !design.contrast(tested).isZero(0);
}

std::vector<VectorXd> Question::labellings(std::size_t number) const {
    // The calls should not depend on a seed. Stream 0 is the check's, whose labellings must be others.
    const Stream stream{Seed{}, Purpose::label_permutation, 1 + number};
    if (comparison.kind == Comparison::Kind::pooled) return sign_flips(tested.size(), stream);

    std::vector<SampleLabel> labels;
    for (Index i = 0; const Sample& sample : samples) labels.push_back({tested[i++], sample.stratum});
    // What the covariates explain of the condition is not exchangeable, so only the rest moves.
    const VectorXd moving =
        covariates.cols() > 0 ? design_of(every_sample(samples.size())).contrast(tested) : tested;
    std::vector<VectorXd> others;
    for (const Donors& donors : other_labellings(labels, ebslopes_constants.n_labellings, stream).donors)
        others.emplace_back(moving(donors));
    return others;
}

Questions questions_of(const Cohort& cohort, const FitOptions& options) {
    const SampleColumn* const column =
        options.condition == ConditionChoice::given
            ? find_sample_column(cohort, condition_column)
            : &needed_column(cohort, options.condition == ConditionChoice::stage ? "stage" : "score");
    Questions questions;
    if (options.tests.condition) {
        QuestionFamily& family = questions.families.emplace_back(condition_questions(cohort, column));
        check_comparable(family);
        std::multiset<std::string> idle;
        for (Question& question : family) idle.merge(add_covariates(cohort, options.covariates, question));
        for (const std::string& name : options.covariates) {
            if (idle.count(name) < family.size()) continue;
            questions.warnings.push_back(fmt::format(
                "The covariate {:?} changes nothing: it is constant, or the strata and the other covariates "
                "already account for it.",
                name));
        }
    } else if (!options.covariates.empty()) {
        throw InputError(
            "the pooled test is of the mean over these patients, and uses no covariates. Leave them out, "
            "or test the condition too, with test=condition,pooled.");
    }
    if (options.tests.pooled) questions.families.push_back({pooled_question(cohort, column)});
    return questions;
}

}  // namespace spide
