#pragma once

#include "report/Reports.h"

namespace kalua::cli {

/// Appends all that the HTML report shows, in the form that report/page/Data.js reads. It has no
/// `<`, so nothing in it can end its element.
void appendPageData(std::string& page, const JitReport& report, Target target,
                    const SourceText& sources, const Circumstances& circumstances);

} // namespace kalua::cli
