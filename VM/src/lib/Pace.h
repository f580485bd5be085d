// Lets the host interrupt a library function that may run long.
#pragma once

#include "execution/Calls.h"

namespace kalua::vm::lib {

/// Counts work, in bytes read or their equal, and polls for an interrupt about once a millisecond.
/// The callback may collect, change tables and move the bytes of strings.
class Pace {
public:
    static constexpr size_t kStride = size_t{1} << 20;
    /// What visiting one value costs, and what calling a C function is taken to.
    static constexpr size_t kItem = 16;
    static constexpr size_t kCall = kStride / 64;

    explicit Pace(lua_State* thread) : L(thread) {}

    /// What comparing or copying `value` may cost.
    static size_t costOf(Value value) {
        return kItem + (value.isString() ? value.asString()->size : 0);
    }

    void step(size_t work) {
        done_ += work;
        if (done_ >= kStride) [[unlikely]] {
            done_ = 0;
            pollInterrupt(L);
        }
    }

private:
    lua_State* L;
    size_t done_ = 0;
};

} // namespace kalua::vm::lib
