#include "output_set.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <span>
#include <system_error>
#include <utility>

#include "spide/error.hpp"
#include "store/file.hpp"
#include "store/lease.hpp"

namespace spide::cli {
namespace {

namespace fs = std::filesystem;

// The two folders within the scratch folder.
constexpr std::string_view new_files = "new";
constexpr std::string_view old_files = "old";

/// Such as .spide.lease, or .report.html.spide.lease.
std::string hidden_name(const OutputPlan& plan, std::string_view ending) {
    return fmt::format("{}{}.spide.{}", plan.claim.empty() ? "" : ".", plan.claim, ending);
}

std::unique_ptr<Lease> take_lease(const OutputPlan& plan) {
    const fs::path path = plan.folder / hidden_name(plan, "lease");
    try {
        return std::make_unique<Lease>(path);
    } catch (const InputError&) {
        throw InputError(fmt::format(
            "another run is writing {}; {} names its host and process. Wait for it, stop it, or choose "
            "another --out.",
            (plan.folder / plan.claim).string(), path.string()));
    }
}

/// Removes the scratch folders of dead runs, and makes one under a new name: a run that was taken for dead
/// may yet wake up and write to its own.
fs::path renew_scratch_folder(const OutputPlan& plan) {
    const std::string prefix = hidden_name(plan, "tmp.");
    std::error_code not_ours;
    for (const fs::path& entry : fs::directory_iterator(plan.folder / ".", not_ours)) {
        if (entry.filename().string().starts_with(prefix)) fs::remove_all(entry, not_ours);
    }
    std::string name = plan.folder / (prefix + "XXXXXX");
    if (::mkdtemp(name.data()) == nullptr) {
        const int error = errno;
        throw std::system_error(error, std::generic_category(), "cannot create " + name);
    }
    return name;
}

struct Move {
    fs::path from;
    fs::path to;
};

/// If one fails, those before it are undone.
void move_all(std::span<const Move> moves) {
    for (std::size_t n_done = 0; n_done < moves.size(); ++n_done) {
        try {
            fs::rename(moves[n_done].from, moves[n_done].to);
        } catch (const fs::filesystem_error&) {
            for (std::size_t i = n_done; i-- > 0;) fs::rename(moves[i].to, moves[i].from);
            throw;
        }
    }
}

}  // namespace

OutputSet::OutputSet(OutputPlan plan) : plan_(std::move(plan)) {
    check_outputs(plan_);
    const bool is_bare_file_name = plan_.folder.empty() && !plan_.claim.empty();
    create_output_folder(is_bare_file_name ? "." : plan_.folder);
    // This may wait for seconds, so it must be open to signals.
    auto lease = take_lease(plan_);
    guard_.uninterrupted([&] {
        // The run that held the lease may have written its files meanwhile.
        check_outputs(plan_);
        scratch_ = renew_scratch_folder(plan_);
        lease_ = std::move(lease);
    });
}

OutputSet::~OutputSet() {
    guard_.uninterrupted([this] { release(); });
}

void OutputSet::write(const std::function<void(const fs::path&)>& writer) {
    const fs::path aside = scratch_ / new_files;
    guard_.uninterrupted([&] {
        for (const std::string_view name : {new_files, old_files}) fs::create_directory(scratch_ / name);
    });
    writer(aside);
    for (const fs::path& file : fs::directory_iterator(aside)) File(file, O_RDONLY).sync();
    guard_.uninterrupted([this] { put_in_place(); });
}

void OutputSet::put_in_place() {
    lease_->check();
    check_outputs(plan_);

    std::vector<std::string> written = written_;
    std::vector<Move> leaving;
    std::vector<Move> arriving;
    for (const std::string& name : plan_.names) {
        const fs::path path = plan_.folder / name;
        const fs::path aside = scratch_ / new_files / name;
        const bool is_new = fs::exists(aside);
        const bool is_ours = std::ranges::count(written_, name) > 0;
        if (const auto access = access_of(path)) earlier_access_[name] = *access;
        if ((is_new || !is_ours) && fs::exists(fs::symlink_status(path)))
            leaving.push_back({path, scratch_ / old_files / name});
        if (!is_new) continue;
        if (earlier_access_.contains(name)) set_access(aside, earlier_access_.at(name));
        arriving.push_back({aside, path});
        if (!is_ours) written.push_back(name);
    }

    // All old files leave before a new one arrives, so that even SIGKILL cannot mix them. A lone file is
    // replaced in one step.
    std::vector<Move> moves = plan_.names.size() == 1 && !arriving.empty() ? std::vector<Move>{} : leaving;
    moves.insert(moves.end(), arriving.rbegin(), arriving.rend());
    move_all(moves);
    sync_folder_of(plan_.folder / plan_.names.front());
    written_ = std::move(written);
    plan_.force = true;  // What is there now is this run's own.
}

void OutputSet::release() noexcept {
    // After a signal, the writer's threads may still be adding files.
    std::error_code error;
    for (int attempt = 0; attempt < 10 && fs::exists(scratch_, error); ++attempt)
        fs::remove_all(scratch_, error);
    lease_.reset();
}

}  // namespace spide::cli
