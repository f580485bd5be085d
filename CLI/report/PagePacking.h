// Makes the page's data small. report/page/Packing.js undoes each of these.
#pragma once

#include "report/Json.h"

#include <span>
#include <unordered_map>

namespace kalua::cli {

/// Turns each array of records into `{"$fields": [...], "$columns": [[...], ...]}`.
void packRecords(Json& json);

/// `{"$steps": TEXT}`: the difference of each number from the one before, mostly in one character.
Json packNumbers(std::span<const int> numbers);

/// Rows of listings differ mostly in their numbers, so the page has each wording once.
class Wordings {
public:
    /// `{"$wordings": ..., "$blanks": ...}`.
    Json pack(std::span<const std::string_view> texts);

    /// With a newline for each blank.
    std::vector<std::string> all;

private:
    std::unordered_map<std::string, int> numbers_;
};

} // namespace kalua::cli
