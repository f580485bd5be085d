// The interpreter's frames at some position in native code: a recipe for each slot that they hold,
// with the headers of inlined calls among them. Few are ever read, so they are kept as bytes.
#pragma once

#include "feedback/Sites.h"
#include "objects/Function.h"

#include <vector>

namespace kalua::jit {

/// How to make one value of an interpreter's frame.
struct Recipe {
    /// All but the first two take the next value of the safepoint's state.
    enum class From : uint8_t { Word, Object, Bits, Whole, Pointer, Lanes, Integer };

    From from;
    vm::Tag tag{};      ///< of a Pointer
    int32_t slot = 0;   ///< from the frame's base; unused for the parts of an object
    uint32_t index = 0; ///< into the code's words, the snapshot's objects or the state
};

/// What an object that was never allocated would have been made from.
struct Outline {
    vm::Kind kind;
    vm::TableSite* site;
    vm::Shape* layout;
    vm::Proto* proto;

    bool operator==(const Outline&) const = default;
};

struct Snapshot {
    /// Its first part is its metatable or its environment.
    struct Object {
        uint32_t outline; ///< in the code's table
        uint32_t firstPart;
        uint32_t partCount;
    };

    /// Those of the slots, in order, and then the parts of each object.
    std::vector<Recipe> recipes;
    uint32_t slotCount = 0;
    std::vector<Object> objects;
    /// Where its values start in the safepoint's state.
    uint32_t firstValue = 0;
    int32_t openEnd = -1; ///< where an open list ends
    /// The open list's last value stands for all the results of the call just made.
    bool takesResults = false;

    void appendTo(std::vector<uint8_t>& bytes) const;
    static Snapshot read(const uint8_t* bytes);
};

} // namespace kalua::jit
