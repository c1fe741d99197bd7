#include "spide/sharing/fit_folder.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "numerics/stopwatch.hpp"
#include "sharing/codes.hpp"
#include "sharing/pieces.hpp"
#include "spide/data/sparse_counts.hpp"
#include "spide/error.hpp"
#include "spide/io/output_file.hpp"
#include "store/file.hpp"

namespace spide {
namespace {

namespace fs = std::filesystem;
using sharing::Piece;

constexpr std::string_view outputs_note = "outputs";

std::string digest_of_fit(const Cohort& cohort, std::string_view identity) {
    std::uint64_t digest = 0;
    const auto add = [&](const auto& values) {
        const std::span bytes = std::as_bytes(std::span{values});
        digest = XXH3_64bits_withSeed(bytes.data(), bytes.size(), digest);
    };
    add(identity);
    add(sharing::labels_to_bytes(cohort));
    for (const std::vector<std::uint32_t>& cells : cells_by_type(cohort)) {
        const SparseCounts counts = sparse_counts(cohort, cells);
        add(counts.starts);
        add(counts.genes);
        add(counts.counts);
    }
    return fmt::format("{:016x}", digest);
}

class PieceWorkload : public Workload {
public:
    PieceWorkload(const Cohort& cohort, std::span<const Piece> pieces, std::string briefing)
        : cohort_(&cohort), briefing_(std::move(briefing)) {
        std::vector<double> n_cells(cohort.types.size());
        for (const Cell& cell : cohort.cells) ++n_cells[cell.type];
        const auto n_genes = static_cast<double>(cohort.genes.size());
        const auto n_slopes = static_cast<double>(cohort.types.size() * cohort.samples.size());
        // Rough seconds: a part of the time goes on the cells, and a part on the patients' slopes.
        const auto cost_of = [&](double cells) { return n_genes * (1e-9 * cells + 1e-7 * n_slopes); };
        double whole = 0;
        for (const double cells : n_cells) whole += cost_of(cells);
        for (const Piece piece : pieces) {
            jobs_.push_back({.id = piece.id(),
                             .cost = piece.null ? whole : cost_of(n_cells[piece.number]),
                             .task = static_cast<std::uint32_t>(jobs_.size()),
                             .replicate = 1});
        }
    }

    [[nodiscard]] std::span<const Job> jobs() const override { return jobs_; }
    [[nodiscard]] std::string briefing() const override { return briefing_; }
    [[nodiscard]] std::string label(const Job& job) const override {
        const Piece piece = Piece::of(job.id);
        if (piece.null) return fmt::format("{} {}", name_of(*piece.null), piece.number + 1);
        return fmt::format("index type {:?}", cohort_->types[piece.number]);
    }
    [[nodiscard]] JobOrigin origin(const Job& /*job*/) const override { return {}; }
    [[nodiscard]] std::optional<std::string> objection(const Job& /*job*/, const Record& /*result*/,
                                                       const Records& /*records*/) const override {
        return std::nullopt;
    }
    [[nodiscard]] std::vector<Table> tables(const Records& /*records*/) const override { return {}; }

private:
    const Cohort* cohort_;
    std::string briefing_;
    std::vector<Job> jobs_;
};

}  // namespace

class FitFolder::Keeper : public PartKeeper, public NullKeeper {
public:
    Keeper(const Cohort& cohort, FitFolderOptions options) : cohort_(&cohort), options_(std::move(options)) {
        if (fs::exists(options_.folder)) open();
    }

    void prepare(std::span<const std::uint32_t> types) override {
        std::vector<Piece> pieces;
        for (const std::uint32_t type : types) pieces.push_back({{}, type});
        hand_out(std::move(pieces));
    }
    bool find(std::uint32_t type, IndexPart& part) override {
        const auto bytes = load({{}, type});
        if (bytes) sharing::part_from_bytes(*bytes, part);
        return bytes.has_value();
    }
    [[nodiscard]] bool wants_parts() const override {
        return !results_.empty() || stopwatch_.seconds() >= options_.quiet_seconds;
    }
    void keep(std::uint32_t type, const IndexPart& part) override {
        save({{}, type}, sharing::part_to_bytes(part));
    }

    std::optional<NullOutcome> find(NullSet set, std::size_t end) override {
        auto bytes = load({set.kind, set.number});
        if (!bytes && has_crew()) {
            // The check may stop after any round, so no more are begun than keep all ranks busy.
            const std::size_t n_ranks = options_.crew.n_ranks;
            const std::size_t n_sets = (check_round + n_ranks - 1) / n_ranks * n_ranks;
            std::vector<Piece> pieces;
            for (std::uint32_t number = set.number; number < end && pieces.size() < n_sets; ++number)
                pieces.push_back({set.kind, number});
            hand_out(std::move(pieces));
            bytes = load({set.kind, set.number});
        }
        return bytes ? std::optional{sharing::outcome_from_bytes(*bytes)} : std::nullopt;
    }
    void keep(NullSet set, const NullOutcome& outcome) override {
        if (wants_parts()) save({set.kind, set.number}, sharing::outcome_to_bytes(outcome));
    }

    void note_outputs() {
        if (results_.empty()) open();
        OutputFile file(options_.folder / outputs_note);
        file.write(options_.identity);
        file.close();
    }

    void finish() const { fs::remove_all(options_.folder); }

private:
    [[nodiscard]] bool has_crew() const { return options_.crew.n_ranks > 1; }

    /// Makes the folder for this cohort's results, and removes those of any other.
    void open() {
        results_ = fs::absolute(options_.folder / digest_of_fit(*cohort_, options_.identity));
        const bool has_outputs = FitFolder::has_outputs(options_.folder, options_.identity);
        if (has_outputs && !options_.force && !fs::exists(results_)) {
            throw InputError(
                fmt::format("{} holds a fit that this command made of other data. Choose another --out, or "
                            "add --force.",
                            options_.folder.parent_path().string()));
        }
        fs::create_directories(results_);
        for (const fs::path& entry : fs::directory_iterator(options_.folder)) {
            if (entry.filename() != results_.filename() && entry.filename() != outputs_note)
                fs::remove_all(entry);
        }
        if (!has_outputs) fs::remove(options_.folder / outputs_note);
    }

    [[nodiscard]] std::optional<std::string> load(Piece piece) const {
        return results_.empty() ? std::nullopt : sharing::load_piece(results_, piece);
    }

    void save(Piece piece, std::string_view bytes) {
        if (results_.empty()) open();
        sharing::save_piece(results_, piece, bytes);
    }

    /// Has the crew do those that have no file.
    void hand_out(std::vector<Piece> pieces) {
        if (!has_crew()) return;
        if (results_.empty()) open();
        std::erase_if(pieces, [&](Piece piece) { return fs::exists(results_ / piece.file_name()); });
        if (pieces.empty()) return;
        if (!std::exchange(is_shared_, true)) {
            const std::optional<Cohort> part = measured_part(*cohort_, find_unmeasured(*cohort_));
            sharing::save_cohort(part ? *part : *cohort_, options_.scratch);
        }
        const PieceWorkload workload(*cohort_, pieces,
                                     options_.crew.briefing(fs::absolute(options_.scratch), results_));
        const Records records = options_.crew.run(workload);
        for (const Job& job : workload.jobs()) {
            const auto record = records.find(job.id);
            if (record == records.end())
                throw FitStopped("Stopped with work left. The same command goes on from here.");
            if (const auto& error = record->second.error) {
                throw std::runtime_error(
                    fmt::format("{} failed: {}. Mend the cause; the same command then goes on from here.",
                                workload.label(job), *error));
            }
        }
    }

    const Cohort* cohort_;
    FitFolderOptions options_;
    Stopwatch stopwatch_;
    fs::path results_;  ///< Empty until the folder is open.
    bool is_shared_ = false;
};

FitFolder::FitFolder(const Cohort& cohort, FitFolderOptions options)
    : keeper_(std::make_unique<Keeper>(cohort, std::move(options))) {}

FitFolder::~FitFolder() = default;

PartKeeper* FitFolder::parts() {
    return keeper_.get();
}

NullKeeper* FitFolder::nulls() {
    return keeper_.get();
}

void FitFolder::note_outputs() {
    keeper_->note_outputs();
}

bool FitFolder::has_outputs(const fs::path& folder, std::string_view identity) {
    std::error_code unknown;
    return fs::is_regular_file(folder / outputs_note, unknown) &&
           read_if_exists(folder / outputs_note) == identity;
}

void FitFolder::finish() {
    keeper_->finish();
}

}  // namespace spide
