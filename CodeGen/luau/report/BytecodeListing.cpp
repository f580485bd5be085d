// Lists a loaded function, by taking it back to the form that the bytecode printer reads.
#include "report/BytecodeListing.h"

#include "bytecode/Listing.h"
#include "feedback/Sites.h"
#include "report/Findings.h"

namespace kalua::jit {

namespace {

vm::bytecode::Constant unload(vm::Value value) {
    if (value.isNumber())
        return value.asNumber();
    if (value.isString())
        return std::string(value.asString()->view());
    if (value.isVector()) {
        vm::bytecode::Vector lanes{};
        std::ranges::copy(value.asVector()->lanes, lanes.begin());
        return lanes;
    }
    if (vm::isInteger(value))
        return vm::asInteger(value);
    return value.isBoolean() ? vm::bytecode::Constant(!value.isFalsy()) : std::monostate();
}

/// Appends the instruction, with a constant or site of its own where it names one.
void unload(const vm::Proto& proto, vm::Instruction instruction, vm::bytecode::Function& to) {
    const auto append = [](auto& list, auto item) {
        list.push_back(std::move(item));
        return static_cast<int32_t>(list.size() - 1);
    };
    const auto constant = [&](vm::Value value) {
        return static_cast<uint32_t>(append(to.constants, unload(value)));
    };
    int32_t d = instruction.d;
    switch (vm::infoOf(instruction.op).d) {
    case vm::Wide::Constant: d /= sizeof(vm::Value); break;
    case vm::Wide::FieldSite:
        d = append(to.fieldSites,
                   constant(vm::Value::of(proto.siteOf<vm::FieldSite>(instruction).name)));
        break;
    case vm::Wide::ImportSite: {
        const auto& path = proto.siteOf<vm::ImportSite>(instruction);
        vm::bytecode::ImportPath site{constant(vm::Value::of(path.global))};
        if (path.member != nullptr)
            site.member = static_cast<int32_t>(constant(vm::Value::of(path.member)));
        d = append(to.importPaths, site);
        break;
    }
    case vm::Wide::TableSite: {
        const vm::Shape* shape = proto.siteOf<vm::TableSite>(instruction).shape;
        vm::bytecode::TableTemplate site;
        for (uint32_t slot = 0; slot < shape->count; ++slot)
            site.keys.push_back(constant(shape->keyAt(slot)));
        d = append(to.tableTemplates, site);
        break;
    }
    case vm::Wide::Function:
        d = append(to.children,
                   static_cast<uint32_t>(proto.siteOf<vm::Proto*>(instruction)->indexInModule));
        break;
    default: break;
    }
    instruction.d = d;
    to.code.push_back(instruction);
}

} // namespace

std::vector<CodeMap::Function::Instruction> bytecodeRows(const vm::Proto* proto) {
    vm::bytecode::Function function;
    for (const vm::Value value : proto->constants)
        function.constants.push_back(unload(value));
    std::vector<CodeMap::Function::Instruction> rows;
    for (size_t index = 0; index < proto->code.size(); ++index) {
        unload(*proto, proto->instructionAt(index), function);
        rows.push_back({proto->notes[index].line, vm::bytecode::instructionText(function, index)});
    }
    return rows;
}

std::string bytecodeListing(const vm::Proto* proto, const backend::SourceLines& sourceLines) {
    std::string text;
    int line = 0;
    size_t index = 0;
    for (const CodeMap::Function::Instruction& row : bytecodeRows(proto)) {
        if (row.line != line)
            text.append("; ")
                .append(std::to_string(row.line))
                .append(": ")
                .append(sourceLines ? sourceLines(row.line) : "")
                .append("\n");
        line = row.line;
        text.append("  @").append(std::to_string(index++)).append(" ");
        text.append(row.text).append("\n");
    }
    return text;
}

} // namespace kalua::jit
