#include "debug/ElfObject.h"

#include "debug/Dwarf.h"
#include "unwind/EhFrame.h"

#include <array>

namespace kalua::backend {
namespace {

constexpr uint16_t kFileHeaderSize = 64;
constexpr uint16_t kSectionHeaderSize = 64;
constexpr uint64_t kSymbolSize = 24;
constexpr size_t kAlignment = 8;

enum class Content : uint32_t { Data = 1, Symbols = 2, Strings = 3, Elsewhere = 8 };

/// The first sections, which are referred to. Number 0 stands for none.
enum SectionNumber : uint16_t { kText = 1, kStrings };

struct Section {
    std::string_view name;
    Content content;
    std::span<const uint8_t> bytes;
};

Bytes writeSymbols(std::span<const Description> functions, uint64_t address, Bytes& strings) {
    constexpr uint8_t kGlobalFunction = 0x12;
    Bytes out;
    out.append(std::array<uint8_t, kSymbolSize>{});
    for (const Description& function : functions) {
        out.put(static_cast<uint32_t>(strings.size())).put(kGlobalFunction).put<uint8_t>(0);
        out.put(kText).put(address + function.frames.start).put<uint64_t>(function.frames.size);
        strings.putString(displayed(function.symbol));
    }
    return out;
}

void writeFileHeader(Bytes& out, Target target, size_t sections) {
    // An executable, so that its addresses are final.
    constexpr uint16_t kExecutable = 2;
    // 64 bits, little-endian, and version 1.
    out.append(std::array<uint8_t, 16>{0x7f, 'E', 'L', 'F', 2, 1, 1});
    out.put(kExecutable).put(elfMachine(target)).put<uint32_t>(1);
    out.put<uint64_t>(0).put<uint64_t>(0); // no entry, and no segments
    out.put<uint64_t>(kFileHeaderSize).put<uint32_t>(0).put(kFileHeaderSize);
    out.put<uint16_t>(0).put<uint16_t>(0);
    out.put(kSectionHeaderSize).put(static_cast<uint16_t>(sections)).put(kStrings);
}

void writeSectionHeader(Bytes& out, const Section& section, uint32_t name, uint64_t offset) {
    constexpr uint64_t kLoadedCode = 6;
    const bool isCode = section.content == Content::Elsewhere;
    const bool hasSymbols = section.content == Content::Symbols;
    out.put(name).put(section.content).put<uint64_t>(isCode ? kLoadedCode : 0);
    out.put<uint64_t>(isCode ? reinterpret_cast<uintptr_t>(section.bytes.data()) : 0);
    out.put(offset).put<uint64_t>(section.bytes.size());
    // Where the names of symbols are, and which symbol is the first global one.
    out.put<uint32_t>(hasSymbols ? kStrings : 0).put<uint32_t>(hasSymbols ? 1 : 0);
    out.put<uint64_t>(kAlignment).put<uint64_t>(hasSymbols ? kSymbolSize : 0);
}

} // namespace

std::vector<uint8_t> writeElfObject(Target target, std::span<const uint8_t> code,
                                    std::span<const Description> functions) {
    const auto address = reinterpret_cast<uintptr_t>(code.data());
    std::vector<Frames> frames;
    frames.reserve(functions.size());
    for (const Description& function : functions)
        frames.push_back(function.frames);
    const EhFrame unwinding = writeEhFrame(target, frames, {static_cast<int64_t>(address)});
    const DwarfSections dwarf = writeDwarf(functions, address);
    Bytes strings;
    strings.putString("");
    const Bytes symbols = writeSymbols(functions, address, strings);

    std::vector<Section> sections{
        {".text", Content::Elsewhere, code},
        {".strtab", Content::Strings, {}},
        {".symtab", Content::Symbols, symbols.view()},
        {".eh_frame", Content::Data, unwinding.bytes},
        {".debug_abbrev", Content::Data, dwarf.abbreviations.view()},
        {".debug_info", Content::Data, dwarf.info.view()},
        {".debug_line", Content::Data, dwarf.lines.view()},
        {".debug_ranges", Content::Data, dwarf.ranges.view()},
    };
    auto nextName = static_cast<uint32_t>(strings.size());
    for (const Section& section : sections)
        strings.putString(section.name);
    sections[kStrings - 1].bytes = strings.view();

    Bytes out;
    writeFileHeader(out, target, sections.size() + 1);
    out.append(std::array<uint8_t, kSectionHeaderSize>{});
    const size_t contentsStart = out.size() + sections.size() * kSectionHeaderSize;
    Bytes contents;
    for (const Section& section : sections) {
        contents.align(kAlignment);
        writeSectionHeader(out, section, nextName, contentsStart + contents.size());
        nextName += section.name.size() + 1;
        if (section.content != Content::Elsewhere)
            contents.append(section.bytes);
    }
    out.append(contents.view());
    return std::move(out).take();
}

} // namespace kalua::backend
