#include <algorithm>
#include <iterator>
#include <sstream>

#include "spide/numerics/simd.hpp"
#include "tiny_study.hpp"
#include "version.hpp"

namespace spide::test {
namespace {

using Help = TinyStudy;

/// The words of each indented line that follows the heading.
std::vector<Words> lines_under(const std::string& heading, const std::string& help) {
    std::istringstream text(help);
    std::string line;
    while (std::getline(text, line) && line != heading) continue;
    std::vector<Words> lines;
    while (std::getline(text, line) && line.starts_with("  ")) {
        std::istringstream words(line);
        lines.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
    }
    return lines;
}

TEST_F(Help, EveryCommandHasAnExampleWhoseOptionsItKnows) {
    std::vector<Words> commands{spide, {SPIDE_MPI_PROGRAM}};
    for (const auto& line : lines_under("Commands:", run(spide + Words{"--help"}).out))
        commands.push_back(spide + Words{line.at(0)});
    ASSERT_GE(commands.size(), 9);

    for (const auto& command : commands) {
        SCOPED_TRACE(command.back());
        const auto help = run(command + Words{"--help"});
        const auto examples = lines_under("Example:", help.out);

        EXPECT_TRUE(exits(help, 0));
        EXPECT_FALSE(examples.empty());
        for (Words example : examples) {
            const auto name = std::filesystem::path(command[0]).filename().string();
            example.erase(example.begin(), std::ranges::find(example, name));
            ASSERT_GT(example.size(), command.size());
            example[0] = command[0];
            EXPECT_TRUE(std::equal(command.begin(), command.end(), example.begin()));
            // An unknown option is refused before --help is answered.
            EXPECT_TRUE(exits(run(example + Words{"--help"}), 0));
        }
    }
}

TEST_F(Help, VersionGivesTheCommitAndTheSimdTargetInUse) {
    for (const auto* program : {SPIDE_PROGRAM, SPIDE_MPI_PROGRAM}) {
        const auto target = simd_targets().back();

        const auto ended = run({"SPIDE_SIMD=" + target, program, "--version"});

        EXPECT_TRUE(exits(ended, 0));
        EXPECT_EQ(ended.out,
                  std::string("spide ") + cli::version + " (commit " + cli::commit + ", " + target + ")\n");
    }
}

}  // namespace
}  // namespace spide::test
