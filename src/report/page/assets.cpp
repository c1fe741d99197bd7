#include "report/page/assets.hpp"

// The assembler copies the files in as they are, which takes no time; a C++ array of megabytes would.
// A compiler cache does not see them change, hence ccache:disable.
#define SPIDE_FILE(path) ".incbin \"" path "\"\n"
#define SPIDE_PAGE_FILE(name) SPIDE_FILE(SPIDE_PAGE_FOLDER "/" name)
#define SPIDE_EMBED(symbol, files)                                            \
    asm(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection"); \
    extern "C" __attribute__((visibility("hidden")))                          \
    const char symbol[]  // NOLINT(bugprone-macro-parentheses)

SPIDE_EMBED(spide_report_html, SPIDE_PAGE_FILE("page.html"));
SPIDE_EMBED(spide_report_style, SPIDE_PAGE_FILE("page.css"));
SPIDE_EMBED(spide_report_plotly, SPIDE_FILE(SPIDE_PLOTLY_JS));
SPIDE_EMBED(spide_report_script,
            SPIDE_PAGE_FILE("panels.js") SPIDE_PAGE_FILE("axes.js") SPIDE_PAGE_FILE("figure.js")
                SPIDE_PAGE_FILE("download.js") SPIDE_PAGE_FILE("explorer.js") SPIDE_PAGE_FILE("page.js"));

namespace spide::report {

Assets assets() {
    return {spide_report_html, spide_report_style, spide_report_plotly, spide_report_script};
}

}  // namespace spide::report
