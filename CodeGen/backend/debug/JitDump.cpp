#include "debug/JitDump.h"

#include "debug/ElfObject.h"
#include "support/Text.h"
#include "unwind/EhFrame.h"

namespace kalua::backend {
namespace {

enum class Record : uint32_t { Load = 0, Lines = 2, Unwinding = 4 };

/// Of an `.eh_frame_hdr` with one row.
constexpr uint64_t kIndexSize = 20;

/// From a function's start, in the file that `perf inject` makes.
int32_t placeOfTables(const Frames& frames) {
    return static_cast<int32_t>((frames.size + 7) & ~7U);
}

/// An `.eh_frame`, and then its index. `perf` wants that order, though its manual has the other.
Bytes unwindTables(Target target, Frames frames) {
    constexpr uint8_t kUnsigned32 = 0x03;
    constexpr uint8_t kFromHere32 = 0x1b;
    constexpr uint8_t kFromIndex32 = 0x3b;
    frames.start = 0;
    const int32_t place = placeOfTables(frames);
    const EhFrame section = writeEhFrame(target, {&frames, 1}, {-place, true});
    Bytes out;
    out.append(section.bytes).align(4);
    const auto index = static_cast<int32_t>(out.size());
    out.append(std::array<uint8_t, 4>{1, kFromHere32, kUnsigned32, kFromIndex32});
    out.put(-static_cast<int32_t>(out.size())).put<uint32_t>(1);
    out.put(-place - index).put(static_cast<int32_t>(section.entries[0]) - index);
    return out;
}

template <class Body>
void writeRecord(Bytes& out, Record kind, const system::PerfMoment& moment, Body body) {
    const size_t start = out.size();
    out.put(kind).put<uint32_t>(0).put(moment.nanoseconds);
    body();
    out.patch(start + sizeof kind, static_cast<uint32_t>(out.size() - start));
}

void writeLines(Bytes& out, uint64_t start, const Description& function) {
    const auto add = [&](uint32_t offset, const Description::Place& place) {
        out.put(start + offset).put(place.line).put<uint32_t>(0);
        out.putString(displayed(function.files[place.file]));
    };
    out.put(start).put<uint64_t>(function.rows.size() + 1);
    for (const Description::Row& row : function.rows)
        add(row.offset, row.place);
    // The last entry only ends the one before it.
    add(function.frames.size, function.rows.back().place);
}

} // namespace

size_t extentForPerf(Target target, const Frames& frames) {
    return placeOfTables(frames) + unwindTables(target, frames).size();
}

std::string perfMapLine(const uint8_t* code, const Description& function) {
    return toChars(reinterpret_cast<uintptr_t>(code + function.frames.start), 16) + ' ' +
           toChars(function.frames.size, 16) + ' ' + displayed(function.symbol) + '\n';
}

void writeDumpHeader(Bytes& out, Target target, const system::PerfMoment& moment) {
    constexpr uint32_t kMagic = 0x4a695444;
    constexpr uint32_t kVersion = 1;
    constexpr uint32_t kSize = 40;
    out.put(kMagic).put(kVersion).put(kSize).put<uint32_t>(elfMachine(target)).put<uint32_t>(0);
    out.put(moment.process).put(moment.nanoseconds).put<uint64_t>(0);
}

// Lines and unwind tables belong to the function that is loaded next.
void writeDumpRecords(Bytes& out, Target target, const uint8_t* code, const Description& function,
                      const system::PerfMoment& moment, uint64_t serial) {
    const std::span instructions(code + function.frames.start, function.frames.size);
    const uint64_t start = reinterpret_cast<uintptr_t>(instructions.data());
    if (!function.rows.empty())
        writeRecord(out, Record::Lines, moment, [&] { writeLines(out, start, function); });
    writeRecord(out, Record::Unwinding, moment, [&] {
        const Bytes tables = unwindTables(target, function.frames);
        const uint64_t size = tables.size();
        out.put(size).put(kIndexSize).put(size).append(tables.view());
    });
    writeRecord(out, Record::Load, moment, [&] {
        out.put(moment.process).put(moment.thread).put(start).put(start);
        out.put<uint64_t>(instructions.size()).put(serial);
        out.putString(displayed(function.symbol)).append(instructions);
    });
}

} // namespace kalua::backend
