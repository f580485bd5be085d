// The operand stack, which exists only while translating. It checks the type of all that is popped.
#pragma once

#include "Types.h"

namespace wasm {

struct Operand {
    ir::Value value;
    ValueType type;
};

class Operands {
public:
    /// What the innermost block may pop.
    struct Floor {
        uint32_t height = 0;
        /// After a jump, the block may pop whatever it likes from below its height.
        bool isBottomless = false;
    };

    /// `storage` is only there to be used again.
    Operands(ir::Builder& ir, const Reader& reader, std::vector<Operand>& storage)
        : ir_(ir), reader_(reader), items_(storage) {
        items_.clear();
    }

    uint32_t height() const { return static_cast<uint32_t>(items_.size()); }
    void truncate(uint32_t height) { items_.erase(items_.begin() + height, items_.end()); }

    void push(ValueType type, ir::Value value) { items_.push_back({value, type}); }
    void push(std::span<const ValueType> types, std::span<const ir::Value> values) {
        for (size_t index = 0; index < types.size(); ++index)
            push(types[index], values[index]);
    }

    ir::Value pop(ValueType type) {
        if (height() == floor.height || items_.back().type != type) [[unlikely]]
            return popUnusual(type);
        const ir::Value value = items_.back().value;
        items_.pop_back();
        return value;
    }
    /// The last of `types` is on top.
    void pop(std::span<const ValueType> types, std::vector<ir::Value>& values) {
        values.resize(types.size());
        for (size_t index = types.size(); index-- > 0;)
            values[index] = pop(types[index]);
    }
    /// An operand of the type Any has no value.
    Operand popAny();
    /// As `pop`, but it leaves the stack alone.
    void peek(std::span<const ValueType> types, std::vector<ir::Value>& values) const;

    Floor floor;

private:
    Operand at(size_t depth, ValueType expected) const;
    ir::Value valueOf(Operand operand, ValueType type) const;
    ir::Value popUnusual(ValueType type);

    ir::Builder& ir_;
    const Reader& reader_;
    std::vector<Operand>& items_;
};

} // namespace wasm
