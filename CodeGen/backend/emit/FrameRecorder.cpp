#include "emit/FrameRecorder.h"

#include <utility>

namespace kalua::backend {

void FrameRecorder::add(const FrameRule& rule) {
    constexpr size_t kUsualRows = 16;
    frames_.rows.reserve(kUsualRows);
    frames_.rows.push_back({code_ != nullptr ? code_->here() : assembly_.offset(), rule});
    rule_ = rule;
}

Frames FrameRecorder::finish(uint32_t end) {
    std::vector<Frames::Row>& rows = frames_.rows;
    if (code_ != nullptr)
        for (Frames::Row& row : rows)
            row.offset = code_->offsetOf(Label(row.offset));
    for (const size_t index : std::exchange(earlyRows_, {}))
        --rows[index].offset;

    // A row that another follows at once holds for no instruction.
    frames_.start = rows.front().offset;
    frames_.size = end - frames_.start;
    size_t kept = 0;
    for (size_t index = 0; index < rows.size(); ++index) {
        const Frames::Row row = rows[index];
        const uint32_t next = index + 1 < rows.size() ? rows[index + 1].offset : end;
        if (row.offset != next && (kept == 0 || rows[kept - 1].rule != row.rule))
            rows[kept++] = {row.offset - frames_.start, row.rule};
    }
    rows.resize(kept);
    rule_ = {};
    return std::exchange(frames_, {});
}

} // namespace kalua::backend
