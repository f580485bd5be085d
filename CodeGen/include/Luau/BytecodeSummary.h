// How often each opcode stands in each function. The opcodes are Kalua's, also for a chunk that
// upstream's compiler wrote: `kalua::opcodeNames` names them.
#pragma once

#include "Luau/CodeGenCommon.h"

#include <cstdint>
#include <string>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

struct lua_State;

namespace Luau::CodeGen {

class FunctionBytecodeSummary {
public:
    FunctionBytecodeSummary(std::string source, std::string name, int line, unsigned nestingLimit);

    /// The chunk's name, without a leading `@` or `=`.
    [[nodiscard]] const std::string& getSource() const { return source_; }
    [[nodiscard]] const std::string& getName() const { return name_; }
    [[nodiscard]] int getLine() const { return line_; }

    /// Instructions in more loops than this count as being in this many.
    [[nodiscard]] unsigned getNestingLimit() const {
        return static_cast<unsigned>(counts_.size() - 1);
    }
    [[nodiscard]] unsigned getOpLimit() const { return static_cast<unsigned>(counts_[0].size()); }

    [[nodiscard]] const std::vector<unsigned>& getCounts(unsigned nesting) const {
        return counts_.at(nesting);
    }
    /// 0 from `getOpLimit` on.
    [[nodiscard]] unsigned getCount(unsigned nesting, uint8_t op) const {
        return op < getOpLimit() ? getCounts(nesting)[op] : 0;
    }
    void incCount(unsigned nesting, uint8_t op) { ++counts_.at(nesting).at(op); }

private:
    std::string source_;
    std::string name_;
    int line_;
    std::vector<std::vector<unsigned>> counts_;
};

/// Of the Luau function at `index` and all those inside it, in the order of their ends in the
/// source. Throws `std::invalid_argument` if the value is not a Luau function.
std::vector<FunctionBytecodeSummary> summarizeBytecode(lua_State* L, int index,
                                                       unsigned nestingLimit);

} // namespace Luau::CodeGen

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
