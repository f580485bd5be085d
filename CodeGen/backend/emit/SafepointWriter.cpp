#include "emit/SafepointWriter.h"

#include "machine/Conventions.h"
#include "runtime/SafepointEncoding.h"

namespace kalua::backend {

using namespace safepoint_encoding;

void SafepointWriter::write(Location location, Type type) {
    using Kind = ValueLocation::Kind;
    if (location.isFloating()) {
        const Instruction& constant = machine_.ir[location.floating()];
        const Kind kind = constant.op == Op::Address ? Kind::Address : Kind::Constant;
        writeLocation(locations_, {kind, type, static_cast<uint64_t>(constant.immediate)});
    } else if (location.isRegister()) {
        writeLocation(locations_, {Kind::Register, type, hardwareNumber(location.reg())});
    } else {
        writeLocation(locations_, {Kind::Frame, type, location.index});
    }
}

void SafepointWriter::add(uint32_t returnOffset, uint32_t index) {
    const Function& ir = machine_.ir;
    const Node& node = machine_.nodes[index];
    const std::span<const MachineOperand> state = machine_.stateOf(node);
    for (const MachineOperand& operand : state) {
        write(machine_.locate(operand), ir[operand.value].type);
        listedAt_[operand.value] = index;
    }
    uint32_t roots = 0;
    for (const Root& root : machine_.rootsAt(index)) {
        if (listedAt_[root.value] != index) {
            write(root.location, ir[root.value].type);
            ++roots;
        }
    }
    const Instruction& call = ir[node.source];
    const uint32_t callee = node.op == Op::CallManaged ? machine_.frameBytes() + call.immediate : 0;
    addRow(returnOffset, call.safepoint, callee, state.size(), roots);
}

void SafepointWriter::addStackCheck(uint32_t returnOffset, const Isa& isa) {
    uint32_t roots = 0;
    Places places = Places::ofArguments(isa, Convention::Managed, Location::Kind::Incoming);
    for (const Type type : machine_.ir.parameters) {
        const Location place = places.next(type);
        if (isRoot(type)) {
            write(place, type);
            ++roots;
        }
    }
    addRow(returnOffset, machine_.ir.stackCheck.value_or(0), 0, 0, roots);
}

void SafepointWriter::addRow(uint32_t returnOffset, uint32_t id, uint32_t calleeFrameOffset,
                             size_t state, size_t roots) {
    auto offset = static_cast<uint32_t>(records_.size());
    for (const size_t number : {size_t{calleeFrameOffset / 8}, state, roots})
        writeNumber(records_, number);
    records_.insert(records_.end(), locations_.begin(), locations_.end());
    locations_.clear();

    const std::string_view record(reinterpret_cast<const char*>(records_.data()) + offset,
                                  records_.size() - offset);
    if (const auto found = known_.find(record); found != known_.end()) {
        records_.resize(offset);
        offset = found->second;
    } else {
        char* kept = scratch_.uninitialized<char>(record.size());
        known_.emplace(std::string_view(kept, record.copy(kept, record.size())), offset);
    }
    rows_.push(scratch_, {returnOffset, id, offset});
}

SafepointTable SafepointWriter::finish() const {
    SafepointTable table;
    table.count_ = rows_.size();
    table.frameBytes_ = machine_.frameBytes();
    std::array<unsigned, SafepointTable::kColumnCount> widths{};
    for (size_t column = 0; column < widths.size(); ++column) {
        uint32_t allBits = 0;
        for (const auto& row : rows_)
            allBits |= row[column];
        widths[column] = (std::bit_width(allBits) + 7) / 8;
        table.columnStart_[column + 1] = table.columnStart_[column] + widths[column];
    }
    table.bytes_.reserve(size_t{rows_.size()} * table.columnStart_.back() + records_.size());
    for (const auto& row : rows_)
        for (size_t column = 0; column < widths.size(); ++column)
            writeBytes(table.bytes_, row[column], widths[column]);
    table.bytes_.insert(table.bytes_.end(), records_.begin(), records_.end());
    return table;
}

} // namespace kalua::backend
