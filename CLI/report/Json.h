// Records as JSON. Their fields come from the lists in kalua/LoweringStats.h.
#pragma once

#include "kalua/CodeGen.h"

#include <nlohmann/json.hpp>

#include <type_traits>

namespace kalua::cli {

using Json = nlohmann::ordered_json;

inline constexpr int kSchema = 1;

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

/// The whole of the JSON report.
Json jsonOf(const JitReport& report, Target target);

/// Names may hold any bytes, but JSON only Unicode: the others become U+FFFD. The text is ASCII, so
/// it has no control character for a terminal.
inline std::string dump(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

} // namespace kalua::cli
