// Random calls, tail calls and returns. Only a call whose second parameter is odd recurses, and it
// passes an even one.
#pragma once

#include "Expressions.h"

namespace kalua::backend::test {

/// From Outgoing to the frame of a managed callee.
inline constexpr int32_t kCalleeOffset = 16;

class Calls {
public:
    Calls(Expressions& code, std::span<const uint32_t> callees)
        : code_(code), random_(code.random), builder_(code.builder), function_(builder_.function()),
          callees_(callees) {}

    void callHelper();
    void callWithinModule();
    void recurse();
    /// Ends the block with a return or a tail call.
    void leave();

private:
    std::vector<Value> values(std::span<const Type> types, int depth);
    std::vector<Value> argumentsFor(std::span<const Type> parameters);
    Value targetFor(uint32_t callee);
    void call(Convention convention, Value target, std::span<const Value> arguments,
              std::span<const Type> results);
    bool canBeReplaced() const {
        return function_.convention == Convention::Internal && !function_.pinsParameters;
    }

    Expressions& code_;
    Random& random_;
    Builder& builder_;
    Function& function_;
    std::span<const uint32_t> callees_;
    /// Calls in loops multiply from level to level.
    uint32_t callsLeft_ = 3;
};

} // namespace kalua::backend::test
