#include "debug/Announcement.h"

#include "debug/ElfObject.h"
#include "debug/JitDump.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>

namespace kalua::backend {
namespace {

void tellPerf(const uint8_t* code, std::span<const Description> functions) {
    static constinit std::atomic<uint64_t> serial = 0;
    system::appendForPerf([&](const system::PerfMoment& moment) {
        std::string map;
        Bytes dump;
        if (moment.isDumpEmpty)
            writeDumpHeader(dump, kHostTarget, moment);
        for (const Description& function : functions) {
            map += perfMapLine(code, function);
            writeDumpRecords(dump, kHostTarget, code, function, moment, serial++);
        }
        return system::PerfAddition{std::move(map), std::move(dump).take()};
    });
}

} // namespace

void Audience::prepare() const {
    if (gdb)
        system::requireGdbInterface();
    if (perf)
        tellPerf(nullptr, {});
}

void Audience::leaveRoom(std::vector<uint8_t>& code, const Frames& frames) const {
    if (perf)
        code.resize(std::max(code.size(), frames.start + extentForPerf(kHostTarget, frames)));
}

Announcement announce(Audience audience, InstalledCode& code,
                      std::span<const Description> functions, std::string& error) try {
    if (audience.perf)
        tellPerf(code.start(), functions);
    if (!audience.gdb)
        return nullptr;
    return system::showToGdb(writeElfObject(kHostTarget, {code.start(), code.size()}, functions));
} catch (const std::runtime_error& refusal) {
    code = {};
    error = refusal.what();
    return nullptr;
}

} // namespace kalua::backend
