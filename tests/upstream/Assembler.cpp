#include "Assembler.h"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <utility>

namespace upstream_test {
namespace {

/// In the order of their numbers, each with the fields that its operands go to. `x` is the second
/// word, and `i` is an import, which goes to both `d` and `x`.
constexpr const char* kOpcodes = R"(
    NOP: BREAK: LOADNIL:a LOADB:abc LOADN:ad LOADK:ad MOVE:ab GETGLOBAL:ax SETGLOBAL:ax
    GETUPVAL:ab SETUPVAL:ab CLOSEUPVALS:a GETIMPORT:ai GETTABLE:abc SETTABLE:abc GETTABLEKS:abx
    SETTABLEKS:abx GETTABLEN:abc SETTABLEN:abc NEWCLOSURE:ad NAMECALL:abx CALL:abc RETURN:ab
    JUMP:d JUMPBACK:d JUMPIF:ad JUMPIFNOT:ad JUMPIFEQ:axd JUMPIFLE:axd JUMPIFLT:axd
    JUMPIFNOTEQ:axd JUMPIFNOTLE:axd JUMPIFNOTLT:axd ADD:abc SUB:abc MUL:abc DIV:abc MOD:abc
    POW:abc ADDK:abc SUBK:abc MULK:abc DIVK:abc MODK:abc POWK:abc AND:abc OR:abc ANDK:abc
    ORK:abc CONCAT:abc NOT:ab MINUS:ab LENGTH:ab NEWTABLE:abx DUPTABLE:ad SETLIST:abcx
    FORNPREP:ad FORNLOOP:ad FORGLOOP:adx FORGPREP_INEXT:ad FASTCALL3:abxc FORGPREP_NEXT:ad
    NATIVECALL: GETVARARGS:ab DUPCLOSURE:ad PREPVARARGS:a LOADKX:ax JUMPX:e FASTCALL:ac
    COVERAGE: CAPTURE:ab SUBRK:abc DIVRK:abc FASTCALL1:abc FASTCALL2:abxc FASTCALL2K:abxc
    FORGPREP:ad JUMPXEQKNIL:axd JUMPXEQKB:axd JUMPXEQKN:axd JUMPXEQKS:axd IDIV:abc IDIVK:abc
    GETUDATAKS:abx SETUDATAKS:abx NAMECALLUDATA:abx NEWCLASSMEMBER:acx CALLFB:abcx CMPPROTO:adx
    FASTPCALL:abc NEWCLASS:abcx)";

std::vector<std::string> split(std::string text, char separator = ' ') {
    std::ranges::replace(text, separator, ' ');
    std::istringstream words(text);
    return {std::istream_iterator<std::string>(words), {}};
}

std::set<std::string>& usedOpcodes() {
    static std::set<std::string> used;
    return used;
}

/// Its number and its fields.
std::pair<uint32_t, std::string> findOpcode(const std::string& name) {
    static const std::vector<std::string> rows = split(kOpcodes);
    usedOpcodes().insert(name);
    for (uint32_t number = 0; number < rows.size(); ++number)
        if (rows[number].starts_with(name + ":"))
            return {number, rows[number].substr(name.size() + 1)};
    throw std::invalid_argument("no opcode " + name);
}

template <typename T>
std::string raw(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string byte(int value) {
    return raw(static_cast<uint8_t>(value));
}

std::string number(uint64_t value) {
    return value < 128 ? byte(int(value)) : byte(int(value % 128 + 128)) + number(value / 128);
}

std::string sized(const std::string& bytes) {
    return number(bytes.size()) + bytes;
}

/// Items that are each written once, after their count.
struct Pool {
    std::vector<std::string> items;

    uint32_t indexOf(const std::string& item) {
        if (std::ranges::count(items, item) == 0)
            items.push_back(item);
        return std::ranges::find(items, item) - items.begin();
    }
    [[nodiscard]] std::string bytes() const {
        std::string all = number(items.size());
        for (const std::string& item : items)
            all += item;
        return all;
    }
};

class Function {
public:
    Function(Pool& strings, const std::vector<std::string>& header) : strings_(strings) {
        for (const std::string& word : header)
            if (const std::vector<std::string> pair = split(word, '='); pair.size() == 2)
                settings_[pair[0]] = pair[1];
    }

    void add(const std::vector<std::string>& words, int line) {
        if (words[0].ends_with(':')) {
            labels_[words[0].substr(0, words[0].size() - 1)] = static_cast<int>(lines_.size());
            if (words.size() > 1)
                add({words.begin() + 1, words.end()}, line);
        } else if (words[0] == "local") {
            locals_.push_back(words);
        } else {
            statements_.push_back(words);
            const bool isLong =
                findOpcode(words[0]).second.find_first_of("xi") != std::string::npos;
            lines_.insert(lines_.end(), isLong ? 2 : 1, line);
        }
    }

    std::string bytes(Layout layout) {
        std::string code;
        for (const std::vector<std::string>& words : statements_)
            code += encode(words, static_cast<int>(code.size() / 4));
        std::string all = byte(setting("frame")) + byte(setting("params")) +
                          byte(setting("upvalues")) + byte(setting("vararg"));
        if (layout.version >= 4)
            all += byte(setting("flags")) + sized(types(layout));
        all += number(lines_.size()) + code + constants_.bytes() + children_.bytes();
        all += number(lines_[0]) +
               (settings_.contains("name") ? string(settings_["name"]) : number(0));
        all += (layout.hasLines ? byte(1) + lines() : byte(0)) + names();
        return layout.version >= 12 ? sized(all + number(0)) : all;
    }

private:
    int setting(const std::string& name) {
        return settings_.contains(name) ? std::stoi(settings_[name]) : 0;
    }
    std::string string(const std::string& text) {
        return number(strings_.indexOf(sized(text)) + 1);
    }

    std::string types(Layout layout) {
        if (!settings_.contains("types"))
            return "";
        std::string signature = byte(5) + byte(setting("params"));
        for (const std::string& tag : split(settings_["types"], ','))
            signature += byte(std::stoi(tag));
        return layout.typesVersion == 1
                   ? signature
                   : number(signature.size()) + number(0) + number(0) + signature;
    }

    /// In blocks of four words.
    std::string lines() {
        std::string offsets;
        std::string blocks;
        for (int at = 0, block = 0, offset = 0; at < std::ssize(lines_); ++at) {
            if (at % 4 == 0)
                blocks += raw(lines_[at] - std::exchange(block, lines_[at]));
            offsets += byte(lines_[at] - block - std::exchange(offset, lines_[at] - block));
        }
        return byte(2) + offsets + blocks;
    }

    std::string names() {
        if (locals_.empty())
            return byte(0);
        std::string all = byte(1) + number(locals_.size());
        for (const std::vector<std::string>& words : locals_)
            all += string(words[1]) + number(labels_.at(words[3])) + number(labels_.at(words[4])) +
                   byte(std::stoi(words[2]));
        all += number(setting("upvalues"));
        for (int index = 0; index < setting("upvalues"); ++index)
            all += string("up" + std::to_string(index));
        return all;
    }

    uint32_t table(const std::string& word) {
        const bool hasValues = word.find('=') != std::string::npos;
        const std::vector<std::string> fields = split(word.substr(1, word.size() - 2), ',');
        std::string all = byte(hasValues ? 8 : 5) + number(fields.size());
        for (const std::string& field : fields) {
            const std::vector<std::string> pair = split(field, '=');
            all += number(constant("'" + pair[0]));
            if (hasValues)
                all += raw(pair.size() == 2 ? static_cast<int32_t>(constant(pair[1])) : -1);
        }
        return constants_.indexOf(all);
    }

    uint32_t constant(const std::string& word) {
        const std::string rest = word.substr(1);
        if (word[0] == '{')
            return table(word);
        std::string all;
        if (word == "nil") {
            all = byte(0);
        } else if (word == "true" || word == "false") {
            all = byte(1) + byte(word == "true" ? 1 : 0);
        } else if (word[0] == '#' && word.ends_with('i')) {
            all = byte(9) + byte(rest[0] == '-' ? 1 : 0) +
                  number(std::stoull(rest.substr(rest[0] == '-' ? 1 : 0)));
        } else if (word[0] == '#') {
            all = byte(2) + raw(std::stod(rest));
        } else if (word[0] == '\'') {
            all = byte(3) + string(rest);
        } else if (word[0] == '&') {
            all = byte(6) + number(std::stoi(rest));
        } else {
            all = byte(word[0] == '<' ? 7 : 11);
            for (const std::string& lane : split(rest, ','))
                all += word[0] == '<' ? raw(std::stof(lane)) : raw(std::stod(lane));
        }
        return constants_.indexOf(all);
    }

    uint32_t operand(const std::string& word, int at) {
        if (word[0] == '!')
            return operand(word.substr(1), at) | 1U << 31;
        if (word[0] == '$')
            return children_.indexOf(number(std::stoi(word.substr(1))));
        if (labels_.contains(word))
            return labels_[word] - at - 1;
        return word[0] == '-' || std::isdigit(word[0]) != 0 ? std::stoi(word) : constant(word);
    }

    std::string encode(const std::vector<std::string>& words, int at) {
        auto [first, fields] = findOpcode(words[0]);
        std::string second;
        for (size_t index = 0; index < fields.size(); ++index) {
            const std::string& word = words.at(index + 1);
            if (fields[index] == 'i') {
                const std::vector<std::string> names = split(word, '.');
                uint32_t path = names.size() << 30;
                for (size_t part = 0; part < names.size(); ++part)
                    path |= constant("'" + names[part]) << (20 - 10 * part);
                second = raw(path);
                first |= constants_.indexOf(byte(4) + second) << 16;
            } else if (fields[index] == 'x') {
                second = raw(operand(word, at));
            } else {
                const std::map<char, int> shifts{
                    {'a', 8}, {'b', 16}, {'c', 24}, {'d', 16}, {'e', 8}};
                first |= operand(word, at) << shifts.at(fields[index]);
            }
        }
        return raw(first) + second;
    }

    Pool& strings_;
    Pool constants_;
    Pool children_;
    std::map<std::string, std::string> settings_;
    std::map<std::string, int> labels_;
    std::vector<std::vector<std::string>> statements_;
    std::vector<std::vector<std::string>> locals_;
    std::vector<int> lines_; ///< one for each word
};

} // namespace

std::vector<Case> readCases() {
    std::ifstream file(KALUA_SOURCE_DIR "/tests/upstream/cases.txt");
    std::vector<Case> cases;
    for (std::string line; std::getline(file, line);)
        if (line.starts_with("== "))
            cases.push_back({line.substr(3), {}, {}});
        else if (line.starts_with("-> "))
            cases.back().expected = line.substr(3);
        else if (!line.empty() && !line.starts_with("--"))
            cases.back().text.append(line).append("\n");
    return cases;
}

std::string assemble(const std::string& text, Layout layout) {
    Pool strings;
    std::vector<Function> functions;
    std::istringstream lines(text);
    int lineNumber = 0;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream statements(line);
        ++lineNumber;
        for (std::string statement; std::getline(statements, statement, ';');)
            if (const std::vector<std::string> words = split(statement); words.at(0) == "function")
                functions.emplace_back(strings, words);
            else
                functions.back().add(words, lineNumber);
    }
    std::string bodies = number(functions.size());
    for (Function& function : functions)
        bodies += function.bytes(layout);
    const bool hasTypes = layout.version >= 4;
    // One type of the host's has a name.
    const std::string hostTypes =
        hasTypes && layout.typesVersion == 3
            ? byte(1) + number(strings.indexOf(sized("Part")) + 1) + byte(0)
            : "";
    return byte(layout.version) + (hasTypes ? byte(layout.typesVersion) : "") + strings.bytes() +
           hostTypes + bodies + number(functions.size() - 1);
}

std::set<std::string> unusedOpcodes() {
    std::set<std::string> unused;
    for (const std::string& row : split(kOpcodes))
        if (const std::string name = split(row, ':')[0]; !usedOpcodes().contains(name))
            unused.insert(name);
    return unused;
}

} // namespace upstream_test
