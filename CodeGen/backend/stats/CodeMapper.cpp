#include "stats/CodeMapper.h"

namespace kalua::backend {

void CodeMapper::addStage(std::string_view pass) {
    CodeMap::Stage stage{std::string(pass), {}};
    printRows(function_, addresses, [&](CodeMap::Row row, Origin origin) {
        row.site = siteOf(origin);
        stage.rows.push_back(share(std::move(row)));
    });
    result_.map.stages.push_back(std::move(stage));
}

uint32_t CodeMapper::share(CodeMap::Row row) {
    std::vector<CodeMap::Row>& rows = result_.map.ir;
    std::vector<uint32_t>& latest = latest_[row.kind];
    const auto id = static_cast<size_t>(row.id);
    if (id >= latest.size())
        latest.resize(id + 1, UINT32_MAX);
    uint32_t& index = latest[id];
    if (index == UINT32_MAX || rows[index].site != row.site || rows[index].text != row.text) {
        index = static_cast<uint32_t>(rows.size());
        rows.push_back(std::move(row));
    }
    return index;
}

void CodeMapper::addEviction(Value value, Value instruction) {
    // What a pass made from nothing, such as a jump, has no origin.
    const int site = siteOf(function_[instruction].origin);
    result_.map.evictions.push_back({site >= 0 ? site : siteOf(function_[value].origin),
                                     static_cast<int>(value.index),
                                     static_cast<int>(instruction.index)});
}

int CodeMapper::siteOf(Origin origin) {
    if (origin == Origin())
        return -1;
    const auto [site, isNew] = sites_.try_emplace((uint64_t{origin.id} << 32) | origin.line,
                                                  static_cast<int>(sites_.size()));
    if (isNew) {
        result_.map.sites.push_back({.line = origin.reportedLine()});
        result_.siteOrigins.push_back(origin);
    }
    return site->second;
}

} // namespace kalua::backend
