#include "emit/Listing.h"

#include "support/Text.h"

namespace kalua::backend {

void Listing::addLabel(Label label) {
    flush();
    const bool cold = label < machine_.blocks.size() && machine_.blocks[label].cold;
    compilation_.result.assemblyListing += labelName(label) + (cold ? ": ; cold\n" : ":\n");
}

void Listing::addGap(const Gap& gap) {
    flush();
    compilation_.result.assemblyListing +=
        "  " +
        (gap.target.valid() ? gapText_(gap) + ' ' + labelName(gap.target)
                            : ".align " + toChars(unsigned{gap.code})) +
        '\n';
}

void Listing::addMove(const Move& move) {
    const bool restores =
        move.from.kind == Location::Kind::Frame && move.purpose == Move::Purpose::Copy;
    if (move.purpose != Move::Purpose::Copy || restores) {
        const NameId variable = ir_[move.value].variable;
        const bool isHome = restores && move.from.index < ir_.reservedBytes;
        flush((move.purpose == Move::Purpose::Spill ? "spill "
               : isHome                             ? "restore "
                                                    : "reload ") +
              (variable < ir_.names.size() ? quote(ir_.names[variable])
                                           : printOperand(ir_, move.value)));
    }
}

void Listing::addLine(uint32_t line) {
    if (isOn_ && line != 0 && line != listedLine_) {
        flush();
        listedLine_ = line;
        compilation_.result.assemblyListing +=
            "  " + printLineMarker(line, compilation_.options.sourceLines);
    }
}

void Listing::annotate(Value floating) {
    if (isOn_ && floating.valid())
        flush(printOperand(ir_, floating));
}

void Listing::flush(std::string_view remark) {
    if (!isOn_)
        return;
    std::string& listing = compilation_.result.assemblyListing;
    const std::string log = assembly_.takeLog();
    for (size_t start = 0, end = 0; (end = log.find('\n', start)) != std::string::npos;
         start = end + 1)
        listing.append("  ").append(log, start, end - start + 1);
    if (!remark.empty())
        listing.insert(listing.size() - 1, " ; " + std::string(remark));
}

std::string Listing::labelName(Label label) const {
    if (label < machine_.blocks.size())
        return 'b' + toChars(machine_.blocks[label].id.index);
    return label == entry_ ? "entry" : 'L' + toChars(label - entry_);
}

} // namespace kalua::backend
