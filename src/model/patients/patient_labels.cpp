#include "model/patients/patient_labels.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "spide/error.hpp"

namespace spide {

std::vector<PatientLabel> labels_of(const Cohort& cohort, std::span<const Patient> patients) {
    std::map<std::uint32_t, std::uint32_t> strata;
    std::vector<PatientLabel> labels;
    for (const Patient& patient : patients) {
        const Sample& sample = cohort.samples[patient.sample];
        labels.push_back({sample.responder, strata.emplace(sample.stratum, strata.size()).first->second});
    }
    return labels;
}

std::size_t count_strata(std::span<const PatientLabel> patients) {
    return patients.empty() ? 0 : std::ranges::max(patients, {}, &PatientLabel::stratum).stratum + 1;
}

double contrast_precision(std::span<const PatientLabel> patients) {
    std::vector<std::array<double, 2>> sizes(count_strata(patients));
    for (const PatientLabel& patient : patients) ++sizes[patient.stratum][patient.responder ? 1 : 0];
    double precision = 0;
    for (const auto& [reference, tested] : sizes) precision += reference * tested / (reference + tested);
    return precision;
}

void check_strata(const Cohort& cohort) {
    std::vector<Patient> samples(cohort.samples.size());
    for (std::uint32_t sample = 0; sample < samples.size(); ++sample) samples[sample].sample = sample;
    const auto labels = labels_of(cohort, samples);
    if (count_strata(labels) > 1 && contrast_precision(labels) == 0)
        throw InputError(
            "no stratum holds both conditions, so they cannot be compared. Give --strata-column none.");
}

}  // namespace spide
