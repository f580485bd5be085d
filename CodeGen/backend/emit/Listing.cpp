// The assembly listing: the assembler's log, with labels, branches and remarks put in.
#include "emit/Emitter.h"

#include "support/Text.h"

namespace kalua::backend {

void Emitter::listLabel(Label label) {
    list();
    const bool cold = label < machine_.blocks.size() && machine_.blocks[label].cold;
    compilation_.result.assemblyListing += labelName(label) + (cold ? ": ; cold\n" : ":\n");
}

void Emitter::listGap(const Gap& gap) {
    list();
    compilation_.result.assemblyListing +=
        "  " +
        (gap.target.valid() ? gapText(gap) + ' ' + labelName(gap.target)
                            : ".align " + toChars(unsigned{gap.code})) +
        '\n';
}

void Emitter::listMove(const Move& move) {
    const bool restores =
        move.from.kind == Location::Kind::Frame && move.purpose == Move::Purpose::Copy;
    if (move.purpose != Move::Purpose::Copy || restores) {
        const NameId variable = ir_[move.value].variable;
        const bool isHome = restores && move.from.index < ir_.reservedBytes;
        list((move.purpose == Move::Purpose::Spill ? "spill "
              : isHome                             ? "restore "
                                                   : "reload ") +
             (variable < ir_.names.size() ? quote(ir_.names[variable])
                                          : printOperand(ir_, move.value)));
    }
}

std::string Emitter::labelName(Label label) const {
    if (label < machine_.blocks.size()) {
        return 'b' + toChars(machine_.blocks[label].id.index);
    }
    return label == entry_ ? "entry" : 'L' + toChars(label - entry_);
}

/// Moves the assembler's log into the listing, with a remark on its last line.
void Emitter::list(std::string_view remark) {
    if (!listing_) {
        return;
    }
    std::string& listing = compilation_.result.assemblyListing;
    const std::string log = emit_.takeLog();
    for (size_t start = 0, end = 0; (end = log.find('\n', start)) != std::string::npos;
         start = end + 1) {
        listing.append("  ").append(log, start, end - start + 1);
    }
    if (!remark.empty()) {
        listing.insert(listing.size() - 1, " ; " + std::string(remark));
    }
}

void Emitter::annotate(Value floating) {
    if (listing_ && floating.valid()) {
        list(printOperand(ir_, floating));
    }
}

void Emitter::listLine(uint32_t line) {
    if (listing_ && line != 0 && line != listedLine_) {
        list();
        listedLine_ = line;
        compilation_.result.assemblyListing +=
            "  " + printLineMarker(line, compilation_.options.sourceLines);
    }
}

} // namespace kalua::backend
