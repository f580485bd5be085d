// The textual form of the IR.
//
//   function "sum"(ref, i32) -> tagged managed reserved=16 outgoing=32 stackcheck=0 {
//   b0:
//     %0 = parameter ref index=0 name="t"
//     %1 = parameter i32 index=1
//     jump -> b1
//   b1: from b0, b1
//     %2 = phi i32 i32:0, %4
//     %3 = load i32 %0, %2 offset=16 access=u8 scale=2 alias=3 volatile line=7
//     %4 = add i32 %2, i32:1
//     %5 = compare i32 %4, %1 cond=lt
//     s0 = state %0, f64:1.5
//     s1 = state %4 parent=s0
//     guard %3 id=4 state=s1
//     branch %5 -> b1, b2
//   b2: cold from b1
//     %6 = callc tagged address:i64:0x7f0012345678, context writes=0x6 runtime id=5
//     return %6
//   }
//
// An instruction is `[%N =] operation [type] operands attributes [-> successors]`; the type is
// there when the `%N =` is. Floating values are written in place: `TYPE:literal`,
// `address:TYPE:0x...`, `@N`, and the others by their names. Integer literals are
// decimal or `0x` bits; float literals are shortest decimals, or `0x` bits when not finite.
// Attributes at their default are left out, save `index`, `cond` and `lanes`; `alias=immutable`,
// `pure` and `lanes=f32x4` are the ones not shown above. Strings escape `"`, `\` and bytes outside
// printable ASCII as `\xNN`. A state is written before the first instruction that uses it.
// Unreachable blocks are left out unless edges join them to a reachable one.
#pragma once

#include "ir/Function.h"
#include "kalua/CodeMap.h"

#include <functional>
#include <string>
#include <unordered_map>

namespace kalua::backend {

/// Gives the text of a source line, for listings.
using SourceLines = std::function<std::string(uint32_t line)>;

struct PrintOptions {
    /// Number values, blocks and states in order of appearance, so that equal functions print
    /// equally. Otherwise they keep their ids, as in error messages and assembly listings.
    bool renumber = true;
    /// If set, a `; LINE: text` comment marks each change of line.
    SourceLines sourceLines{};
};

/// Addresses differ from run to run, so rows number them in order of appearance.
class AddressNumbers {
public:
    /// `#N`.
    std::string nameOf(uint64_t address);

private:
    std::unordered_map<uint64_t, size_t> numbers_;
};

using RowSink = std::function<void(CodeMap::Row row, Origin origin)>;

std::string print(const Function& function, const PrintOptions& options = {});
/// The same a row at a time, with ids kept, and with origins in place of `line=`. The heading is
/// row 0 of the kind Other, and the closing brace row 1.
void printRows(const Function& function, AddressNumbers& addresses, const RowSink& sink);
/// One instruction, with its own ids and no newline.
std::string print(const Function& function, Value value);
/// How a value is written as an operand.
std::string printOperand(const Function& function, Value value,
                         AddressNumbers* addresses = nullptr);
/// `@N.name`, or `@N` if the name is no plain word.
std::string printSymbol(const Function& function, uint32_t number);
/// The `; LINE: text` comment of listings, with its newline.
std::string printLineMarker(uint32_t line, const SourceLines& sourceLines);

} // namespace kalua::backend
