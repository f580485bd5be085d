#include "emit/Listing.h"

#include "support/Text.h"

namespace kalua::backend {

void Listing::addLabel(Label label) {
    flush();
    const bool cold = label < machine_.blocks.size() && machine_.blocks[label].cold;
    add(Kind::Label, labelName(label) + (cold ? ": ; cold" : ":"));
}

void Listing::addGap(const Gap& gap) {
    flush();
    if (gap.isLink())
        return add(Kind::Instruction, gapText_(gap) + ' ' + printSymbol(ir_, gap.symbol));
    add(Kind::Instruction, gap.target.valid() ? gapText_(gap) + ' ' + labelName(gap.target)
                                              : ".align " + toChars(unsigned{gap.code}));
}

void Listing::addJumpTable(Label table, std::span<const Label> targets) {
    flush();
    std::string text = labelName(table) + ": ; table of";
    for (const Label target : targets)
        text += ' ' + labelName(target);
    add(Kind::Label, std::move(text));
}

void Listing::addMove(const Move& move) {
    const bool restores =
        move.from.kind == Location::Kind::Frame && move.purpose == Move::Purpose::Copy;
    if (move.purpose == Move::Purpose::Copy && !restores)
        return;
    const bool isHome = restores && move.from.index < ir_.reservedBytes;
    const auto [kind, prefix] = move.purpose == Move::Purpose::Spill
                                    ? std::pair(Kind::Spill, "spill ")
                                : isHome ? std::pair(Kind::Restore, "restore ")
                                         : std::pair(Kind::Reload, "reload ");
    addRemark(prefix, move.value, ir_[move.value].variable);
    if (compilation_.options.mapCode) {
        CodeMap::Row& row = compilation_.result.map.assembly.back();
        row.kind = kind;
        row.id = static_cast<int>(move.value.index);
    }
}

void Listing::start(Value instruction) {
    if (!isOn_)
        return;
    flush();
    const CompileOptions& options = compilation_.options;
    const Origin origin = ir_[instruction].origin;
    id_ = static_cast<int>(instruction.index);
    if (options.mapCode && origin != Origin())
        site_ = compilation_.mapper.siteOf(origin);
    if (options.listAssembly && origin.line != 0 && origin.line != listedLine_) {
        listedLine_ = origin.line;
        compilation_.result.assemblyListing +=
            "  " + printLineMarker(origin.line, options.sourceLines);
    }
}

void Listing::startShared() {
    flush();
    id_ = site_ = -1;
}

void Listing::annotate(Value floating) {
    if (isOn_ && floating.valid())
        addRemark("", floating, {});
}

void Listing::endsInAddress(uint64_t address) {
    if (!compilation_.options.mapCode)
        return;
    flush();
    std::string& text = compilation_.result.map.assembly.back().text;
    text.resize(text.rfind(' ') + 1);
    text += "address:" + compilation_.mapper.addresses.nameOf(address);
}

void Listing::flush() {
    if (!isOn_)
        return;
    const std::string log = assembly_.takeLog();
    for (size_t start = 0, end = 0; (end = log.find('\n', start)) != std::string::npos;
         start = end + 1)
        add(Kind::Instruction, log.substr(start, end - start));
}

void Listing::add(Kind kind, std::string text) {
    CompileResult& result = compilation_.result;
    const bool isLabel = kind == Kind::Label;
    if (compilation_.options.listAssembly)
        result.assemblyListing.append(isLabel ? "" : "  ").append(text).append("\n");
    if (compilation_.options.mapCode)
        result.map.assembly.push_back(
            {kind, isLabel ? -1 : id_, isLabel ? -1 : site_, std::move(text)});
}

void Listing::addRemark(std::string_view prefix, Value value, NameId variable) {
    flush();
    const auto remark = [&](AddressNumbers* addresses) {
        return " ; " + std::string(prefix) +
               (variable < ir_.names.size() ? quote(ir_.names[variable])
                                            : printOperand(ir_, value, addresses));
    };
    CompileResult& result = compilation_.result;
    if (compilation_.options.listAssembly)
        result.assemblyListing.insert(result.assemblyListing.size() - 1, remark(nullptr));
    if (compilation_.options.mapCode)
        result.map.assembly.back().text += remark(&compilation_.mapper.addresses);
}

std::string Listing::labelName(Label label) const {
    if (label < machine_.blocks.size())
        return 'b' + toChars(machine_.blocks[label].id.index);
    return label == entry_ ? "entry" : 'L' + toChars(label - entry_);
}

} // namespace kalua::backend
