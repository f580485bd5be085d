// What Linux `perf` reads about generated code: the lines of a map, and the records of a jitdump.
//
// `perf inject` makes a file of each function, and takes that to be mapped at the function's
// address, with the unwind tables just after the instructions. Nothing reads them from memory, but
// if another function lay there, one would hide the other. So each is followed by unused room.
#pragma once

#include "debug/Description.h"
#include "kalua/Target.h"
#include "support/Bytes.h"
#include "system/Tools.h"

namespace kalua::backend {

/// The bytes from a function's start in which no other may lie.
size_t extentForPerf(Target target, const Frames& frames);

// `code` is the piece that the function lies in.
std::string perfMapLine(const uint8_t* code, const Description& function);
void writeDumpHeader(Bytes& out, Target target, const system::PerfMoment& moment);
/// `serial` is one that no other function of the file has.
void writeDumpRecords(Bytes& out, Target target, const uint8_t* code, const Description& function,
                      const system::PerfMoment& moment, uint64_t serial);

} // namespace kalua::backend
