#include "tiny_study.hpp"

#include <cstdlib>

#include "spide/numerics/parallel.hpp"
#include "support/same_tables.hpp"

namespace spide::test {

Words mpirun(int n_ranks) {
    // Settings are variables, which an MPI that they are not meant for ignores. Naming the transport spares
    // Open MPI a search for fast networks, and 0 a pause before it kills. LeakSanitizer needs whole stacks to
    // know a leak in one of Open MPI's plugins, which are unloaded by then.
    const char* other_launcher = std::getenv("SPIDE_MPIEXEC");
    return {"OMPI_ALLOW_RUN_AS_ROOT=1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
            "OMPI_MCA_rmaps_base_oversubscribe=1",
            "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
            "OMPI_MCA_pml=ob1",
            "OMPI_MCA_btl=self,vader",
            "OMPI_MCA_odls_base_sigkill_timeout=0",
            "PRTE_MCA_odls_base_sigkill_timeout=0",
            "ASAN_OPTIONS=fast_unwind_on_malloc=0",
            other_launcher == nullptr ? MPIEXEC_PROGRAM : other_launcher,
            "-n",
            std::to_string(n_ranks)};
}

testing::AssertionResult says(const std::string& text, std::string_view expected) {
    const auto at = text.find(expected);
    if (at != std::string::npos && at == text.rfind(expected)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "expected \"" << expected << "\" exactly once in:\n" << text;
}

testing::AssertionResult exits(const Ended& ended, int code) {
    if (ended.code == code) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "exit code " << ended.code << " instead of " << code << ":\n"
                                       << ended.err;
}

TinyStudy::TinyStudy() {
    folder.write("tiny.json", read_file("tests/end_to_end/tiny.json"));
}

void TinyStudy::edit(std::string_view from, std::string_view to) const {
    auto text = read_file(folder / "tiny.json");
    folder.write("tiny.json", text.replace(text.find(from), from.size(), to));
}

Study TinyStudy::study(std::size_t replicates) const {
    return load_study(folder / "tiny.json", {replicates, {}, {}});
}

testing::AssertionResult TinyStudy::is_complete(std::size_t replicates) const {
    for (const auto& entry : std::filesystem::directory_iterator(store.parent_path())) {
        if (entry.path().extension() != ".h5" && entry.path().extension() != ".html")
            return testing::AssertionFailure() << entry.path() << " is left over";
    }
    set_thread_count(1);
    const auto whole = study(replicates);
    Records records;
    for (const auto& job : whole.jobs()) records[job.id] = whole.run(job);
    return same_tables(read_store(store).tables, whole.tables(records));
}

}  // namespace spide::test
