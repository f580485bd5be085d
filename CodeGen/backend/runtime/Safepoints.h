// What the client may know about a managed frame that is stopped at a call or an exit.
#pragma once

#include "ir/Types.h"
#include "runtime/Managed.h"

#include <optional>
#include <span>
#include <vector>

namespace kalua::backend {

/// Where a value is.
struct ValueLocation {
    enum class Kind : uint8_t {
        Register, ///< Only at cold calls, exits and the stack check.
        Frame,
        Constant,
        Address, ///< A constant that differs from run to run.
    };

    Kind kind = Kind::Constant;
    Type type = Type::Void;
    /// The hardware number of the register, the offset from Frame, or the bits.
    uint64_t payload = 0;

    /// The value's bits, zero-extended; `half` picks the upper 64 of a V128. `registers` may be
    /// null unless the value is in one.
    uint64_t read(const void* frame, const SavedRegisters* registers, uint32_t half = 0) const;
};

/// A list of locations, decoded as it is walked. It points into its table.
class LocationList {
public:
    class Iterator {
    public:
        Iterator(const uint8_t* bytes, uint32_t count, bool onlyRoots)
            : next_(bytes), remaining_(count), onlyRoots_(onlyRoots) {
            decode();
        }
        const ValueLocation& operator*() const { return current_; }
        Iterator& operator++() {
            --remaining_;
            decode();
            return *this;
        }
        bool operator==(std::default_sentinel_t /*end*/) const { return remaining_ == 0; }

    private:
        void decode();

        const uint8_t* next_;
        uint32_t remaining_;
        bool onlyRoots_;
        ValueLocation current_;
    };

    LocationList() = default;
    /// `onlyRoots` skips constants, and the types that the collector does not look at.
    LocationList(const uint8_t* bytes, uint32_t count, bool onlyRoots)
        : bytes_(bytes), count_(count), onlyRoots_(onlyRoots) {}
    Iterator begin() const { return {bytes_, count_, onlyRoots_}; }
    static std::default_sentinel_t end() { return {}; }

private:
    const uint8_t* bytes_ = nullptr;
    uint32_t count_ = 0;
    bool onlyRoots_ = false;
};

struct Safepoint {
    /// The return address, from the start of the code.
    uint32_t returnOffset = 0;
    uint32_t id = 0;
    /// For a CallManaged, the callee's Frame less this function's; otherwise 0.
    uint32_t calleeFrameOffset = 0;
    /// A location of each Tagged, Ref and F64 that is live across the call or in its state,
    /// constants aside. The arguments of a call are the callee's to keep. At an exit only the state
    /// counts, and at the stack check only the parameters.
    LocationList roots;
    /// The values of the frame state, those of its outermost parent first.
    LocationList state;
};

/// The safepoints of one function, sorted by return offset. Equal descriptions are stored once.
class SafepointTable {
public:
    uint32_t size() const { return count_; }
    Safepoint operator[](uint32_t index) const;
    /// Binary search.
    std::optional<Safepoint> find(uint32_t returnOffset) const;
    /// Outgoing less Frame, the same at every safepoint.
    uint32_t frameBytes() const { return frameBytes_; }
    size_t byteSize() const { return bytes_.size(); }

private:
    friend class SafepointWriter;
    friend struct Layout;

    enum Column : uint8_t { kReturnOffset, kId, kRecord, kColumnCount };
    uint32_t cell(uint32_t row, Column column) const;

    /// `count_` rows, each cell as wide as its column needs; then the records.
    std::vector<uint8_t> bytes_;
    /// Where each column starts in a row; the last is the size of a row.
    std::array<uint8_t, kColumnCount + 1> columnStart_{};
    uint32_t count_ = 0;
    uint32_t frameBytes_ = 0;
};

} // namespace kalua::backend
