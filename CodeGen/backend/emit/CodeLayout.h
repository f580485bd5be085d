// Labels, the instructions whose size depends on them, and the constants that follow the code.
//
// The assembler produces the code with its branches left out, and this class records the gaps. Once
// all are known it gives each branch the shortest form that reaches, and splices them in.
#pragma once

#include "Compile.h"
#include "support/Arena.h"

#include <vector>

namespace kalua::backend {

using Label = Id<struct LabelTag>;

struct Gap {
    enum class Kind : uint8_t {
        Jump,
        Call,
        IfFlags,   ///< `code` is the target's condition code.
        IfZero,    ///< arm64: tests register `reg`, whose width is `bit`; `code` 1 negates.
        IfBitZero, ///< arm64: tests `bit` of register `reg`; `code` 1 negates.
        Address,   ///< Puts the label's address in register `reg`.
        Literal,   ///< arm64: loads the `bit` bits at the label into register `reg`.
        Align,     ///< Pads to a multiple of `code` bytes.
    };

    Kind kind = Kind::Jump;
    uint8_t code = 0;
    uint8_t reg = 0;
    uint8_t bit = 0;
    Label target{};
    /// In place of a label, the function of the module that a Jump, Call or Address is for.
    uint32_t symbol = Label::kNone;
    /// The offset in the code without gaps.
    uint32_t at = 0;
    uint32_t size = 0;

    bool isLink() const { return symbol != Label::kNone; }
};

/// The gap that a link was left for, still without its size.
inline Gap gapOf(const Link& link) {
    return {.kind = link.kind == Link::Kind::Call   ? Gap::Kind::Call
                    : link.kind == Link::Kind::Jump ? Gap::Kind::Jump
                                                    : Gap::Kind::Address,
            .reg = link.reg};
}

/// How a target fills gaps. Distances are from the start of the gap.
struct GapEncoding {
    /// Not asked about padding. Never decreases as the distance grows.
    uint32_t (*size)(const Gap& gap, int64_t distance);
    /// Writes `gap.size` bytes, and gives the number of instructions in them.
    uint32_t (*write)(const Gap& gap, int64_t distance, uint8_t* out);

    void link(const Link& link, int64_t distance, uint8_t* out) const {
        Gap gap = gapOf(link);
        gap.size = size(gap, kLargestModule);
        write(gap, distance, out);
    }
};

class CodeLayout {
public:
    CodeLayout(GapEncoding encoding, Arena& arena) : encoding_(encoding), arena_(arena) {}

    Label newLabel() {
        labels_.push(arena_, {});
        return Label(labels_.size() - 1);
    }
    void bind(Label label, uint32_t at) { labels_[label] = {at, gaps_.size()}; }
    void add(Gap gap) {
        gap.size = gap.kind == Gap::Kind::Align
                       ? 0
                       : encoding_.size(gap, gap.isLink() ? kLargestModule : 0);
        gaps_.push(arena_, gap);
    }
    /// Puts 8 bytes after the code, or with `isVector` the same 8 twice, and aligns them.
    Label addConstant(uint64_t bits, bool isVector);
    /// Puts a word there for each target, with the distance from that word to the target.
    Label addJumpTable(std::span<const Label> targets);

    struct Result {
        /// Where the instructions end.
        uint32_t bytes = 0;
        uint32_t instructions = 0;
        uint32_t longBranches = 0;
    };
    /// Fills `out` with the code, its gaps and the constants, and counts what went into the gaps.
    Result finish(std::span<const uint8_t> code, std::vector<uint8_t>& out,
                  std::vector<Link>& links);

    /// After `finish`.
    uint32_t offsetOf(Label label) const {
        const Position position = labels_[label];
        return position.at +
               (position.gapsBefore == kInPool ? poolStart_ : shifts_[position.gapsBefore]);
    }

private:
    /// In place of `gapsBefore`, for the label of a constant.
    static constexpr uint32_t kInPool = UINT32_MAX;

    struct Position {
        uint32_t at = 0;
        uint32_t gapsBefore = 0;
    };

    void place(uint32_t codeBytes);
    int64_t distance(uint32_t gap) const;

    GapEncoding encoding_;
    Arena& arena_;
    List<Position> labels_;
    List<Gap> gaps_;
    /// The total size of the first `n` gaps.
    std::span<uint32_t> shifts_;
    List<uint64_t> pool_;
    /// The words of the pool that hold a label until `finish`.
    List<uint32_t> tableEntries_;
    uint32_t poolAlignment_ = 1;
    uint32_t poolStart_ = 0;
};

} // namespace kalua::backend
