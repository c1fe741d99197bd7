#include "spide/io/csv.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "support/input_error.hpp"
#include "support/scratch_folder.hpp"

namespace spide {
namespace {

using Rows = std::vector<std::pair<std::string, double>>;
using namespace std::string_literals;

Rows read_rows(const std::filesystem::path& path) {
    CsvReader csv(path, {"cell_id", "x"});
    const std::size_t id = csv.column("cell_id");
    const std::size_t x = csv.column("x");
    Rows rows;
    while (csv.next()) rows.emplace_back(csv.text(id), csv.number(x));
    return rows;
}

TEST(CsvReader, ReadsFilesAsUsersSaveThem) {
    const test::ScratchFolder folder;
    for (const char* text : {
             "cell_id,x\na,1.5\nb,-2000\n",
             "\uFEFFcell_id,x\r\na,1.5\r\nb,-2e3",
             "cell_id,x\ra,1.5\rb,-2000\r",
             "cell_id;x\na;1,500\nb;-2000\n",
             "cell_id\tx\na\t1,5\nb\t-2000,000\n",
             "\"cell_id\",\"x\"\n\"a\",\"1,5\"\n\"b\",\" -2000 \"\n",
             " Cell ID , X \na\u00A0, +1.5\n\n , \n\t\nb ,-2000\n\n",
             "sep=;\nMy cells, 5\" slide\n\"Open quote\n\ncell_id;x;\na;1.5;\nb;-2000;;\n",
             ",x,note,cell_id\n1,1.5,\"two\nlines\",a\n2,-2000,,b\n",
         }) {
        EXPECT_EQ(read_rows(folder.write("t.csv", text)), (Rows{{"a", 1.5}, {"b", -2000}})) << text;
    }
}

TEST(CsvReader, TellsRaggedRowsFromACutOne) {
    const test::ScratchFolder folder;

    EXPECT_EQ(read_rows(folder.write("t.csv", "cell_id,x,note\na,1\nb,2,odd\nc,3")).size(), 3);
    for (const char* text : {"cell_id,x,y\na,1,1\nb,2", "cell_id,x,y\na,1,1\nb,2\n\n"})
        EXPECT_TRUE(test::refuses([&] { return read_rows(folder.write("t.csv", text)); },
                                  "line 3: the last row has only 2 of 3"));
}

TEST(CsvReader, TakesStrayQuotesAsText) {
    const test::ScratchFolder folder;
    const std::pair<std::string, std::string> cases[] = {
        {R"(5" slide)", R"(5" slide)"}, {R"(a""b)", R"(a""b)"},
        {R"(  "a,b"  )", "a,b"},        {R"("a "b" c")", R"(a "b" c)"},
        {R"("a"",b")", R"(a",b)"},      {R"("""")", R"(")"},
        {"\"a\n\n b\"", "a\n\n b"},     {R"("")", ""},
    };
    for (const auto& [written, read] : cases) {
        const auto path = folder.write("t.csv", "cell_id,x\n" + written + ",1\n");
        EXPECT_EQ(read_rows(path), (Rows{{read, 1}})) << written;
    }
}

TEST(CsvReader, NamesTheLineAndTheCauseOfEachFault) {
    const test::ScratchFolder folder;
    const std::pair<std::string, std::string> cases[] = {
        {"", "t.csv: the file is empty"},
        {"title\ncell_id,y\na,1\n", "line 2: the header \"cell_id,y\" has no column \"x\""},
        {"cell_id,x,x\n", "line 1: columns 2 and 3 are both named"},
        {"cell_id,x\r\n\r\n\"a\r\nb\",1\r\nc,NA\r\n", "line 5: column \"x\" holds \"NA\""},
        {"cell_id,x\na\n", "line 2: column \"x\" is empty"},
        {"cell_id,x\na,Inf\n", "finite"},
        {"cell_id,x\na,3 um\n", "no unit"},
        {"cell_id,x\na,1,5\n", "line 2: the row has 3 fields"},
        {"cell_id,x\na,\"1,234\"\n", "may be a decimal mark or group thousands"},
        {"cell_id;x\na;1,5\nb;1.234\n", "line 3: column \"x\" holds \"1.234\". Earlier numbers"},
        {"cell_id;x\na;1.234,5\n", "thousands separator"},
        {"cell_id,x\n\"a,1\nb,2\n", "line 2: a quote opens here"},
        {"\xFF\xFEx\0,\0"s, "line 1: found a NUL byte"},
        {std::string(LineReader::max_line_bytes + 1, 'a'), "longer than the limit"},
    };
    for (const auto& fault : cases) {
        EXPECT_TRUE(
            test::refuses([&] { return read_rows(folder.write("t.csv", fault.first)); }, fault.second));
    }
    EXPECT_TRUE(test::refuses([&] { return read_rows(folder / "absent.csv"); }, "absent.csv: cannot open"));
    EXPECT_TRUE(test::refuses([&] { return read_rows(folder.path()); }, "cannot read"));
}

TEST(LineReader, CountsCrLfOnceWhereverTheBufferEnds) {
    const test::ScratchFolder folder;
    constexpr std::size_t n_lines = 400'000;
    std::string text;
    for (std::size_t i = 0; i < n_lines; ++i) text += "a\r\n";

    LineReader lines(folder.write("t.txt", text));
    while (const auto line = lines.next()) ASSERT_EQ(*line, "a");

    EXPECT_EQ(lines.line(), n_lines);
}

TEST(CsvWriter, QuotesTextAndKeepsFormulasInert) {
    const test::ScratchFolder folder;

    CsvWriter csv(folder / "t.csv");
    csv.row("plain", "a,b", "say \"hi\"", "x;=1", "=1+1", "-A", "+B", "@C");
    csv.row(-1.5, 0.1, 0.1F, 1e-300, std::nan(""), -HUGE_VAL, -7, true);
    csv.close();

    EXPECT_EQ(
        test::read_file(folder / "t.csv"),
        "plain,\"a,b\",\"say \"\"hi\"\"\",\"x;=1\",'=1+1,'-A,'+B,'@C\n-1.5,0.1,0.1,1e-300,NA,-Inf,-7,TRUE\n");
}

TEST(CsvWriter, RandomRowsReadBackExactlyAndTruncationIsNoticed) {
    const test::ScratchFolder folder;
    std::mt19937_64 random(1);
    constexpr std::string_view alphabet = "a1,;\"'=-@\n ";
    Rows rows;
    while (rows.size() < 5000) {
        std::string text(1, alphabet[random() % 9]);
        while (random() % 4 != 0) text += alphabet[random() % alphabet.size()];
        const auto number = std::bit_cast<double>(random());
        if (std::isnormal(number)) rows.emplace_back(text + "z", number);
    }

    CsvWriter csv(folder / "t.csv.gz");
    csv.row("cell_id", "x");
    for (const auto& [text, number] : rows) csv.row(text, number);
    csv.close();

    EXPECT_EQ(read_rows(folder / "t.csv.gz"), rows);
    const std::string packed = test::read_file(folder / "t.csv.gz");
    for (const std::size_t size : {packed.size() / 2, packed.size() - 1}) {
        const auto cut = folder.write("cut.csv.gz", packed.substr(0, size));
        EXPECT_TRUE(test::refuses([&] { return read_rows(cut); }, "truncated"));
    }
}

TEST(CsvWriter, LeavesTheOldFileAloneUnlessClosed) {
    const test::ScratchFolder folder;
    const auto path = folder.write("t.csv", "old\n");

    CsvWriter(path).row("new");

    EXPECT_EQ(test::read_file(path), "old\n");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
    EXPECT_THROW(CsvWriter(folder / "absent/t.csv"), std::system_error);
}

}  // namespace
}  // namespace spide
