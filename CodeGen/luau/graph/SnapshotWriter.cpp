#include "graph/SnapshotWriter.h"

#include <algorithm>

namespace kalua::jit {

namespace {

/// Where `outline` is among the code's latest, to which it is added if it is not.
uint32_t indexOf(const Outline& outline, NativeCode& code) {
    constexpr size_t kLatest = 32;
    std::vector<Outline>& outlines = code.outlines;
    for (size_t back = 1; back <= std::min(kLatest, outlines.size()); ++back)
        if (outlines[outlines.size() - back] == outline)
            return static_cast<uint32_t>(outlines.size() - back);
    outlines.push_back(outline);
    // It may be that no real table has this layout.
    if (outline.layout != nullptr)
        code.refer(outline.layout);
    return static_cast<uint32_t>(outlines.size() - 1);
}

/// The types whose values a weak table may lose.
constexpr Types kHasIdentity = types::kTable | types::kFunction | types::kCell | types::kBuffer |
                               types::kUserdata | types::kOther;

/// Calls `visit` for all that the interpreter would hold, in the frames or in virtual objects.
template <typename Visit>
void forEachHeld(const State& state, Visit visit) {
    std::ranges::for_each(std::span(state.slots).subspan(vm::kFrameHeader), visit);
    for (const auto& [number, object] : state.objects)
        std::ranges::for_each(object.parts, visit);
}

} // namespace

Recipe SnapshotWriter::describe(const Operand& operand, std::vector<Ssa>& values,
                                std::vector<uint32_t>& objects) {
    const auto fromState = [&](Recipe::From from) {
        values.push_back(operand.ssa);
        return Recipe{from,
                      from == Recipe::From::Pointer ? types::tagOf(operand.types) : vm::Tag{}};
    };
    switch (operand.form) {
    case Form::Constant: {
        const vm::Value value = operand.value();
        const auto [known, isNew] = wordIndices_.try_emplace(value.bits, code_.words.size());
        if (isNew)
            code_.words.push_back(value);
        if (isNew && value.isObject())
            code_.refer(value.asObject());
        return {Recipe::From::Word, {}, 0, known->second};
    }
    case Form::Virtual: {
        const auto index =
            static_cast<uint32_t>(std::ranges::find(objects, operand.object()) - objects.begin());
        if (index == objects.size())
            objects.push_back(operand.object());
        return {Recipe::From::Object, {}, 0, index};
    }
    case Form::Whole: return fromState(Recipe::From::Whole);
    case Form::Pointer: return fromState(Recipe::From::Pointer);
    case Form::Lanes: return fromState(Recipe::From::Lanes);
    case Form::Integer: return fromState(Recipe::From::Integer);
    default: return fromState(Recipe::From::Bits);
    }
}

int32_t SnapshotWriter::addSnapshot(size_t slotEnd, std::vector<Ssa>& values, int32_t openEnd,
                                    bool takesResults) {
    draft_.recipes.clear();
    draft_.objects.clear();
    draft_.firstValue = static_cast<uint32_t>(values.size());
    draft_.openEnd = openEnd;
    draft_.takesResults = takesResults;
    std::vector<uint32_t> objects;
    // The function's own header is in place already.
    for (size_t slot = vm::kFrameHeader; slot < slotEnd; ++slot) {
        if (state_.slots[slot].form == Form::None)
            continue;
        draft_.recipes.push_back(describe(state_.slots[slot], values, objects));
        draft_.recipes.back().slot = static_cast<int32_t>(slot) - vm::kFrameHeader;
    }
    draft_.slotCount = static_cast<uint32_t>(draft_.recipes.size());
    while (draft_.objects.size() < objects.size()) {
        const VirtualObject& object = state_.objects.at(objects[draft_.objects.size()]);
        draft_.objects.push_back(
            {indexOf({object.kind, object.site, object.layout, object.proto}, code_),
             static_cast<uint32_t>(draft_.recipes.size()),
             static_cast<uint32_t>(object.parts.size())});
        for (const Operand& part : object.parts)
            draft_.recipes.push_back(describe(part, values, objects));
    }

    std::vector<uint8_t>& bytes = code_.snapshots;
    const size_t start = bytes.size();
    draft_.appendTo(bytes);
    const std::span<const uint8_t> both = std::span(bytes).subspan(lastSnapshot_);
    if (std::ranges::equal(both.first(start - lastSnapshot_), both.subspan(start - lastSnapshot_)))
        bytes.resize(start);
    else
        lastSnapshot_ = start;
    return static_cast<int32_t>(lastSnapshot_);
}

int32_t SnapshotWriter::listHeldConstants() {
    std::vector<vm::Object*>& lists = code_.heldConstants;
    const size_t start = lists.size();
    const auto hold = [&](vm::Object* object) {
        if (std::find(lists.begin() + static_cast<ptrdiff_t>(start), lists.end(), object) ==
            lists.end())
            lists.push_back(object);
    };
    forEachHeld(state_, [&](const Operand& operand) {
        const vm::Closure* function = operand.constantClosure();
        if (operand.isConstant() && operand.mayBe(kHasIdentity) && operand.value().isObject() &&
            (function == nullptr || function->builtin() == vm::Builtin::None))
            hold(operand.value().asObject());
    });
    for (const auto& [number, object] : state_.objects)
        if (object.origin.proto != code_.proto)
            hold(const_cast<vm::Proto*>(object.origin.proto));
    if (lists.size() == start)
        return -1;
    lists.push_back(nullptr);
    const std::span<vm::Object* const> both = std::span(lists).subspan(lastHeld_);
    if (std::ranges::equal(both.first(start - lastHeld_), both.subspan(start - lastHeld_))) {
        lists.resize(start);
    } else {
        lastHeld_ = start;
        for (size_t index = start; lists[index] != nullptr; ++index)
            code_.refer(lists[index]);
    }
    return static_cast<int32_t>(lastHeld_);
}

void SnapshotWriter::rewind() {
    std::erase_if(wordIndices_,
                  [&](const auto& word) { return word.second >= code_.words.size(); });
    lastSnapshot_ = code_.snapshots.size();
    lastHeld_ = code_.heldConstants.size();
}

// A local keeps its object alive for as long as it is in scope, used or not.
void SnapshotWriter::listHeldValues(std::vector<Ssa>& values) const {
    forEachHeld(
        state_,
        [&](const Operand& operand) {
            if (operand.ssa.valid() && operand.mayBe(kHasIdentity))
                values.push_back(operand.ssa);
        });
}

} // namespace kalua::jit
