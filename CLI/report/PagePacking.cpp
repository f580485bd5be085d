#include "report/PagePacking.h"

#include <charconv>

namespace kalua::cli {

namespace {

/// The second half are the digits that another follows.
constexpr std::string_view kDigits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr uint64_t kBase = kDigits.size() / 2;

/// What stands before the number of a value, block, state, label, address, offset or attribute.
constexpr std::string_view kBeforeBlanks = "%bsL#+=";

/// As in a source map: the sign is the lowest bit, and the lowest digit comes first.
void appendNumber(std::string& text, int64_t number) {
    uint64_t rest = (static_cast<uint64_t>(std::abs(number)) << 1) | (number < 0 ? 1 : 0);
    for (; rest >= kBase; rest /= kBase)
        text += kDigits[kBase + rest % kBase];
    text += kDigits[rest];
}

} // namespace

void packRecords(Json& json) {
    if (!json.is_structured() || json.contains("$fields"))
        return;
    for (Json& part : json)
        packRecords(part);
    if (!json.is_array() || json.size() < 2 || !json.front().is_object())
        return;
    Json fields = Json::array();
    Json columns = Json::array();
    for (const auto& field : json.front().items()) {
        fields.push_back(field.key());
        Json& column = columns.emplace_back(Json::array());
        for (Json& record : json)
            column.push_back(std::move(record.at(field.key())));
    }
    json = Json::object();
    json["$fields"] = std::move(fields);
    json["$columns"] = std::move(columns);
}

Json packNumbers(std::span<const int> numbers) {
    std::string steps;
    int64_t last = 0;
    for (const int64_t number : numbers)
        appendNumber(steps, number - std::exchange(last, number));
    return {{"$steps", steps}};
}

Json Wordings::pack(std::span<const std::string_view> texts) {
    std::string wordings;
    std::string blanks;
    // A number is written as its difference from the last that followed the same character.
    std::array<int64_t, kBeforeBlanks.size()> last{};
    for (const std::string_view text : texts) {
        std::string wording;
        for (const char *next = text.data(), *end = next + text.size(); next != end;) {
            // Only a name in foreign bytecode can have a newline.
            wording += *next == '\n' ? std::string_view("\\010") : std::string_view(next, 1);
            ++next;
            const size_t kind = kBeforeBlanks.find(wording.back());
            if (kind == std::string_view::npos || next == end || *next == '0')
                continue;
            uint32_t number = 0;
            if (const auto [after, error] = std::from_chars(next, end, number);
                error == std::errc()) {
                appendNumber(blanks, number - std::exchange(last.at(kind), number));
                wording += '\n';
                next = after;
            }
        }
        const auto [known, isNew] = numbers_.try_emplace(wording, static_cast<int>(all.size()));
        if (isNew)
            all.push_back(std::move(wording));
        appendNumber(wordings, known->second);
    }
    return {{"$wordings", wordings}, {"$blanks", blanks}};
}

} // namespace kalua::cli
