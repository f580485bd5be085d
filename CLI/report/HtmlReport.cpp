// The HTML report: the files of report/page, with the data inside them.
#include "report/PageData.h"

#include <array>

namespace kalua::cli {

namespace {

#include "PageFiles.inc"

} // namespace

std::string htmlReport(const JitReport& report, Target target, const SourceText& sources,
                       const Circumstances& circumstances) {
    std::string page(kMarkup.substr(0, kMarkup.find("</body>")));
    for (const std::string_view style : kStyles)
        page.insert(page.find("</style>"), style);

    page += "<script type=\"text/plain\" id=\"data\">\n";
    appendPageData(page, report, target, sources, circumstances);
    page += "</script>\n<script type=\"module\">\n";
    for (const std::string_view script : kScripts)
        page += script;
    return page.append("</script>\n</body>\n</html>\n");
}

} // namespace kalua::cli
