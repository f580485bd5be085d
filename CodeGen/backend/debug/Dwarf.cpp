// Optimized code has a line in many places: loops are peeled and cloned, and instructions move. GDB
// puts a breakpoint at only the first place in each scope, which may never run again. So each place
// of such a line is made a scope of its own, with a label in it, since GDB drops an empty one.
#include "debug/Dwarf.h"

#include <array>
#include <map>

namespace kalua::backend {
namespace {

constexpr uint16_t kVersion = 4;
/// GDB takes the names of C as they are, where it would parse those of C++.
constexpr uint8_t kLanguageC99 = 0x0c;

enum class Tag : uint8_t {
    Label = 0x0a,
    LexicalBlock = 0x0b,
    CompileUnit = 0x11,
    InlinedSubroutine = 0x1d,
    Subprogram = 0x2e,
};

/// An attribute, and the form that its value has.
using Field = std::array<uint8_t, 2>;
constexpr Field kName{0x03, 0x08};      // a string in place
constexpr Field kLineTable{0x10, 0x17}; // 4 bytes
constexpr Field kStart{0x11, 0x01};     // 8 bytes
constexpr Field kSize{0x12, 0x0f};      // a varint
constexpr Field kLanguage{0x13, 0x0b};  // 1 byte
constexpr Field kRanges{0x55, 0x17};    // 4 bytes
constexpr Field kCallFile{0x58, 0x0f};  // a varint
constexpr Field kCallLine{0x59, 0x0f};  // a varint

enum LineOpcode : uint8_t { kExtended, kCopy, kAdvancePc, kAdvanceLine, kSetFile };
enum ExtendedOpcode : uint8_t { kEndSequence = 1, kSetAddress };

/// A tag serves as the number of its own abbreviation.
Bytes abbreviations() {
    Bytes out;
    const auto add = [&](Tag tag, std::initializer_list<Field> fields) {
        out.put(tag).put(tag).put(tag != Tag::Label); // whether it has children
        for (const Field& field : fields)
            out.append(field);
        out.put<uint16_t>(0);
    };
    add(Tag::CompileUnit, {kName, kStart, kSize, kLanguage, kLineTable});
    add(Tag::Subprogram, {kName, kStart, kSize});
    add(Tag::InlinedSubroutine, {kName, kRanges, kCallFile, kCallLine});
    add(Tag::LexicalBlock, {kStart, kSize});
    add(Tag::Label, {kName, kStart});
    out.put<uint8_t>(0);
    return out;
}

/// Writes what `body` does after its length in 4 bytes.
template <class Body>
void withLength(Bytes& out, Body body) {
    const size_t length = out.size();
    out.put<uint32_t>(0);
    body();
    out.patch(length, static_cast<uint32_t>(out.size() - length - sizeof(uint32_t)));
}

class UnitWriter {
public:
    UnitWriter(const Description& function, uint64_t start, DwarfSections& out)
        : function_(function), start_(start), out_(out), scopes_(function.calls.size() + 1) {
        for (uint32_t call = 0; call < function.calls.size(); ++call)
            scopeOf(function.calls[call].site).calls.push_back(call);
        for (uint32_t row = 0; row < function.rows.size(); ++row)
            survey(row);
    }

    void write() {
        Bytes& info = out_.info;
        withLength(
            info,
            [&] {
                info.put(kVersion).put<uint32_t>(0).put<uint8_t>(sizeof start_);
                info.put(Tag::CompileUnit).putString(displayed(function_.files.front()));
                info.put(start_).putUnsigned(function_.frames.size);
                info.put(kLanguageC99).put(static_cast<uint32_t>(out_.lines.size()));
                info.put(Tag::Subprogram).putString(displayed(function_.name));
                info.put(start_).putUnsigned(function_.frames.size);
                writeChildren(scopes_.back());
                info.put<uint8_t>(0);
            });
        withLength(out_.lines, [&] {
            out_.lines.put(kVersion);
            withLength(out_.lines, [&] { writeLineHeader(); });
            writeLines();
        });
    }

private:
    /// An inlined call, or the function itself.
    struct Scope {
        /// Those that lie in it directly.
        std::vector<uint32_t> calls;
        std::vector<uint32_t> rows;
        /// Of a call: all its code, from and to.
        std::vector<std::pair<uint64_t, uint64_t>> ranges;
    };

    Scope& scopeOf(const Description::Place& place) {
        return place.call == Description::kNotInlined ? scopes_.back() : scopes_[place.call];
    }

    void survey(uint32_t index) {
        const Description::Row& row = function_.rows[index];
        ++copies_[row.place];
        scopeOf(row.place).rows.push_back(index);
        for (uint32_t call = row.place.call; call != Description::kNotInlined;
             call = function_.calls[call].site.call) {
            auto& ranges = scopes_[call].ranges;
            if (ranges.empty() || ranges.back().second != row.offset)
                ranges.emplace_back(row.offset, row.offset);
            ranges.back().second = function_.endOfRow(index);
        }
    }

    void writeChildren(const Scope& scope) {
        Bytes& info = out_.info;
        for (const uint32_t index : scope.rows) {
            const Description::Row& row = function_.rows[index];
            if (copies_[row.place] == 1)
                continue;
            info.put(Tag::LexicalBlock).put(start_ + row.offset);
            info.putUnsigned(function_.endOfRow(index) - row.offset);
            info.put(Tag::Label).putString("copy").put(start_ + row.offset).put<uint8_t>(0);
        }
        for (const uint32_t index : scope.calls) {
            if (scopes_[index].ranges.empty())
                continue;
            const Description::Call& call = function_.calls[index];
            info.put(Tag::InlinedSubroutine).putString(displayed(call.name));
            info.put(static_cast<uint32_t>(out_.ranges.size()));
            info.putUnsigned(call.site.file + 1).putUnsigned(call.site.line);
            for (const auto& [from, to] : scopes_[index].ranges)
                out_.ranges.put(from).put(to);
            out_.ranges.put<uint64_t>(0).put<uint64_t>(0);
            writeChildren(scopes_[index]);
        }
        info.put<uint8_t>(0);
    }

    void writeLineHeader() {
        Bytes& out = out_.lines;
        // An instruction takes a byte and has one operation, and each row begins a statement.
        out.append(std::array<uint8_t, 3>{1, 1, 1});
        // No special opcode is used, but their base and range of lines have to be given.
        out.append(std::array<uint8_t, 2>{0, 1});
        // How many operands each of the standard opcodes has.
        constexpr std::array<uint8_t, 12> operands{0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
        out.put<uint8_t>(operands.size() + 1).append(operands);
        out.put<uint8_t>(0); // no folders
        for (const std::string& file : function_.files) {
            // An empty name would end the list. Its folder, time and size are not known.
            out.putString(file.empty() ? "?" : displayed(file));
            out.append(std::array<uint8_t, 3>{});
        }
        out.put<uint8_t>(0);
    }

    void writeLines() {
        Bytes& out = out_.lines;
        out.put(kExtended).putUnsigned(1 + sizeof start_).put(kSetAddress).put(start_);
        Description::Row last{0, {.line = 1}};
        for (const Description::Row& row : function_.rows) {
            if (row.place.file != last.place.file)
                out.put(kSetFile).putUnsigned(row.place.file + 1);
            out.put(kAdvancePc).putUnsigned(row.offset - last.offset);
            out.put(kAdvanceLine).putSigned(int64_t{row.place.line} - last.place.line).put(kCopy);
            last = row;
        }
        out.put(kAdvancePc).putUnsigned(function_.frames.size - last.offset);
        out.put(kExtended).putUnsigned(1).put(kEndSequence);
    }

    const Description& function_;
    const uint64_t start_;
    DwarfSections& out_;
    /// By call, and then the function's.
    std::vector<Scope> scopes_;
    std::map<Description::Place, uint32_t> copies_;
};

} // namespace

DwarfSections writeDwarf(std::span<const Description> functions, uint64_t address) {
    DwarfSections sections;
    sections.abbreviations = abbreviations();
    for (const Description& function : functions)
        if (!function.rows.empty())
            UnitWriter(function, address + function.frames.start, sections).write();
    return sections;
}

} // namespace kalua::backend
