// The JSON report. Its fields come from the lists in kalua/LoweringStats.h.
#include "report/Reports.h"

#include <nlohmann/json.hpp>

#include <type_traits>

namespace kalua::cli {

namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

template <typename T>
Json toJson(const std::vector<T>& items);

template <typename T>
Json toJson(const T& value) {
    if constexpr (std::is_enum_v<T>) {
        return toString(value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        return value;
    } else {
        Json object = Json::object();
        T::forEachField([&](const char* name, auto field, auto... /*mergeRule*/) {
            object[name] = toJson(value.*field);
        });
        return object;
    }
}

template <typename T>
Json toJson(const std::vector<T>& items) {
    Json array = Json::array();
    for (const T& item : items)
        array.push_back(toJson(item));
    return array;
}

} // namespace

std::string jsonReport(const JitReport& report, Target target) {
    Json json = {
        {"schema", kSchema},        {"target", targetName(target)},
        {"opcodes", opcodeNames()}, {"lowerStats", toJson(report.stats)},
        {"passes", Json::array()},  {"counters", report.counters},
        {"remarks", Json::array()}, {"instrumentation", Json::array()},
    };
    // Names may hold any bytes, but JSON only Unicode: the others become U+FFFD.
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace kalua::cli
