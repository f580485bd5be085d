// Control, calls and locals, in one pass over a function's bytes.
//
// An operand is a Value, and a local is a Variable, so the backend does all the work of SSA. A
// label gets its Block, and Variables for what it carries, when the first branch names it: a
// `block` that none names costs nothing. Unreachable code must be validated too. It is translated
// like any other, into blocks that nothing leads to, which the backend drops.
#include "Translator.h"

#include "Context.h"
#include "Numeric.h"
#include "Storage.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace wasm {
namespace {

using enum ValueType;
using TypeList = std::span<const ValueType>;

constexpr uint64_t kMostLocals = 50'000;

struct Local {
    ir::Variable variable;
    ValueType type;
};

/// A `block`, `loop`, `if` or `else` that has not ended. The function's body is a `block`.
struct Scope {
    Opcode kind;
    TypeList parameters{};
    TypeList results{};
    Operands::Floor outerFloor{};
    /// Where its part of `Buffers::carriers` starts.
    uint32_t firstCarrier = 0;
    std::optional<ir::Block> label{};
    /// Of an `if`.
    ir::Block otherwise{};

    TypeList labelTypes() const { return kind == Opcode::Loop ? parameters : results; }
};

/// Kept from one function to the next, so that translating seldom allocates.
struct Buffers {
    std::vector<Operand> operands;
    std::vector<Local> locals;
    std::vector<Scope> scopes;
    /// The variables in which branches hand values to labels.
    std::vector<ir::Variable> carriers;
    /// The operands of the current instruction.
    std::vector<ir::Value> values;
    std::vector<ir::Block> targets;
};

TypeList listOf(ValueType type) {
    static constexpr std::array kTypes = {I32, I64, F32, F64, FuncRef, ExternRef};
    return {std::ranges::find(kTypes, type), 1};
}

class Translator {
public:
    Translator(const Module& module, uint32_t function, std::span<const ir::Symbol> bridges,
               ir::Builder& ir, Buffers& buffers)
        : module_(module), type_(module.typeOf(function)), bridges_(bridges), ir_(ir),
          in_(module.functions[function].body), stack_(ir, in_, buffers.operands),
          storage_(module, ir, in_, stack_), locals_(buffers.locals), scopes_(buffers.scopes),
          carriers_(buffers.carriers), values_(buffers.values), targets_(buffers.targets) {
        locals_.clear();
        scopes_.clear();
        carriers_.clear();
    }

    void translate() {
        const uint32_t start = in_.offset();
        declareLocals();
        // The entry stays open until it is known whether the function makes calls.
        const ir::Block entry = ir_.currentBlock();
        const ir::Block body = ir_.newBlock();
        startBlock(body);
        openScope({.kind = Opcode::Block, .results = type_.results});
        while (!scopes_.empty())
            instruction();
        if (!in_.isAtEnd())
            in_.fail(Fault::Malformed, "the function goes on after its end");
        if (isOpen_)
            leave();

        ir_.setBlock(entry);
        ir_.setLine(start);
        if (makesCalls_)
            ir_.checkStack(loadFixedSlot(ir_, slot::kStackLimit), idOf(TrapKind::StackOverflow));
        ir_.jump(body);
    }

private:
    void declareLocals() {
        for (const ValueType type : type_.parameters)
            locals_.push_back({ir_.variable(ir_.parameter(locals_.size())), type});
        uint64_t total = 0;
        for (uint32_t groups = in_.u32(); groups > 0; --groups) {
            const uint32_t count = in_.u32();
            const ValueType type = readValueType(in_);
            total += count;
            for (uint32_t made = 0; made < count && total <= kMostLocals; ++made)
                locals_.push_back({ir_.variable(machineType(type)), type});
        }
        if (total > UINT32_MAX)
            in_.fail(Fault::Malformed, "the count of locals has more than 32 bits");
        if (total > kMostLocals)
            in_.fail(Fault::Unsupported, "more than 50000 locals");
    }

    const Local& local() { return locals_[in_.index(locals_.size(), "local")]; }

    /// Most instructions are these, which emit nothing and so need no line.
    void instruction() {
        in_.mark();
        const Opcode opcode{in_.byte()};
        if (!isOpen_ && opcode != Opcode::End && opcode != Opcode::Else)
            startBlock(ir_.newBlock());
        switch (opcode) {
        case Opcode::LocalGet: {
            const auto [variable, type] = local();
            return stack_.push(type, ir_.get(variable));
        }
        case Opcode::LocalSet:
        case Opcode::LocalTee: {
            const auto [variable, type] = local();
            const ir::Value value = stack_.pop(type);
            ir_.set(variable, value);
            if (opcode == Opcode::LocalTee)
                stack_.push(type, value);
            return;
        }
        case Opcode::I32Const: return stack_.push(I32, ir_.i32(in_.signedNumber(32)));
        case Opcode::I64Const: return stack_.push(I64, ir_.i64(in_.signedNumber(64)));
        case Opcode::F32Const: return stack_.push(F32, ir_.f32(in_.fixed<float>()));
        case Opcode::F64Const: return stack_.push(F64, ir_.f64(in_.fixed<double>()));
        case Opcode::Block: return beginBlock();
        default: ir_.setLine(in_.markedOffset()); return operation(opcode);
        }
    }

    void operation(Opcode opcode) {
        switch (opcode) {
        case Opcode::Nop: return;
        case Opcode::Drop: stack_.popAny(); return;
        case Opcode::Select: return select();
        case Opcode::SelectTyped: return selectTyped();
        case Opcode::Unreachable: ir_.trap(idOf(TrapKind::Unreachable)); return endFlow();
        case Opcode::Loop: return beginLoop();
        case Opcode::If: return beginIf();
        case Opcode::Else: return beginElse();
        case Opcode::End: return end();
        case Opcode::Br: return jump();
        case Opcode::BrIf: return branch();
        case Opcode::BrTable: return branchTable();
        case Opcode::Return: return leave();
        case Opcode::Call: return callDirect(false);
        case Opcode::ReturnCall: return callDirect(true);
        case Opcode::CallIndirect: return callIndirect(false);
        case Opcode::ReturnCallIndirect: return callIndirect(true);
        case Opcode::RefNull: return stack_.push(readHeapType(in_), ir_.i64(0));
        case Opcode::RefIsNull: return isNull();
        case Opcode::RefFunc: return referToFunction();
        case Opcode::Prefix: opcode = Opcode(0xfc00 | std::min(in_.u32(), 0xffU)); break;
        default: break;
        }
        if (!translateNumeric(opcode, ir_, stack_) && !storage_.translate(opcode))
            refuse(opcode, in_);
    }

    void select() {
        const ir::Value condition = stack_.pop(I32);
        const Operand second = stack_.popAny();
        in_.require(!isReference(second.type), "a `select` of references must give their type");
        // Below an operand of any type there are only more of them.
        if (second.type == Any) {
            stack_.popAny();
            return stack_.push(Any, {});
        }
        stack_.push(second.type, ir_.select(condition, stack_.pop(second.type), second.value));
    }

    void selectTyped() {
        in_.require(in_.u32() == 1, "a `select` must have one result");
        const ValueType type = readValueType(in_);
        const ir::Value condition = stack_.pop(I32);
        const ir::Value second = stack_.pop(type);
        stack_.push(type, ir_.select(condition, stack_.pop(type), second));
    }

    void isNull() {
        const auto [value, type] = stack_.popAny();
        in_.require(isReference(type) || type == Any, "expected a reference");
        const ir::Value null = ir_.i64(0);
        stack_.push(I32, ir_.compare(ir::Condition::Equal, type == Any ? null : value, null));
    }

    void referToFunction() {
        const uint32_t function = in_.index(module_.functions.size(), "function");
        in_.require(module_.functions[function].isReferenced,
                    "no segment, global or export declares the function");
        const ir::Value all = loadFixedSlot(ir_, slot::kFunctions);
        stack_.push(FuncRef, ir_.add(all, ir_.i64(function * sizeof(Callable))));
    }

    // Scopes and labels.

    void startBlock(ir::Block block) {
        ir_.setBlock(block);
        isOpen_ = true;
    }

    /// After an instruction that never goes on to the next.
    void endFlow() {
        isOpen_ = false;
        stack_.truncate(stack_.floor.height);
        stack_.floor.isBottomless = true;
    }

    Scope readScope(Opcode kind) {
        constexpr uint8_t kEmpty = 0x40;
        if (in_.peek() == kEmpty) {
            in_.byte();
            return {kind};
        }
        if (in_.peek() > kEmpty && in_.peek() < 0x80)
            return {.kind = kind, .results = listOf(readValueType(in_))};
        const auto index = static_cast<uint64_t>(in_.signedNumber(33));
        if (index >= module_.types.size())
            in_.unknown("type", index);
        return {kind, module_.types[index].parameters, module_.types[index].results};
    }

    Scope& openScope(Scope scope) {
        scope.outerFloor = std::exchange(stack_.floor, {stack_.height()});
        scope.firstCarrier = carriers_.size();
        carriers_.resize(carriers_.size() + scope.labelTypes().size());
        return scopes_.emplace_back(scope);
    }

    ir::Block labelOf(Scope& scope) {
        if (scope.label)
            return *scope.label;
        uint32_t carrier = scope.firstCarrier;
        for (const ValueType type : scope.labelTypes())
            carriers_[carrier++] = ir_.variable(machineType(type));
        return scope.label.emplace(ir_.newBlock());
    }

    /// Hands `values_` to a label, and gives its block. Only that block reads them, so it does no
    /// harm if the branch is not taken.
    ir::Block carryTo(Scope& scope) {
        const ir::Block label = labelOf(scope);
        for (size_t index = 0; index < values_.size(); ++index)
            ir_.set(carriers_[scope.firstCarrier + index], values_[index]);
        return label;
    }

    void arriveAt(Scope& scope) {
        startBlock(labelOf(scope));
        uint32_t carrier = scope.firstCarrier;
        for (const ValueType type : scope.labelTypes())
            stack_.push(type, ir_.get(carriers_[carrier++]));
    }

    void beginBlock() {
        const Scope scope = readScope(Opcode::Block);
        stack_.pop(scope.parameters, values_);
        openScope(scope);
        stack_.push(scope.parameters, values_);
    }

    void beginLoop() {
        const Scope scope = readScope(Opcode::Loop);
        stack_.pop(scope.parameters, values_);
        ir_.jump(carryTo(openScope(scope)));
        arriveAt(scopes_.back());
    }

    void beginIf() {
        Scope scope = readScope(Opcode::If);
        const ir::Value condition = stack_.pop(I32);
        const ir::Block then = ir_.newBlock();
        scope.otherwise = ir_.newBlock();
        ir_.branch(condition, then, scope.otherwise);
        startBlock(then);
        // A copy of the parameters waits below the floor, for the other arm.
        stack_.pop(scope.parameters, values_);
        stack_.push(scope.parameters, values_);
        openScope(scope);
        stack_.push(scope.parameters, values_);
    }

    void popResults(const Scope& scope) {
        stack_.pop(scope.results, values_);
        in_.require(stack_.height() == stack_.floor.height, "a block leaves too many values");
    }

    void beginElse() {
        Scope& scope = scopes_.back();
        if (scope.kind != Opcode::If)
            in_.fail(Fault::Malformed, "an `else` has no `if`");
        popResults(scope);
        if (isOpen_)
            ir_.jump(carryTo(scope));
        scope.kind = Opcode::Else;
        stack_.floor = {static_cast<uint32_t>(stack_.height() - scope.parameters.size())};
        startBlock(scope.otherwise);
    }

    void end() {
        Scope& scope = scopes_.back();
        if (scope.kind == Opcode::If) {
            if (!scope.label && scope.parameters.empty() && scope.results.empty())
                scope.label = scope.otherwise;
            else
                beginElse();
        }
        popResults(scope);
        stack_.floor = scope.outerFloor;
        if (scope.kind == Opcode::Loop || !scope.label) {
            stack_.push(scope.results, values_);
        } else {
            if (isOpen_)
                ir_.jump(carryTo(scope));
            arriveAt(scope);
        }
        carriers_.resize(scope.firstCarrier);
        scopes_.pop_back();
    }

    // Branches.

    Scope& readLabel() { return scopes_[scopes_.size() - 1 - in_.index(scopes_.size(), "label")]; }

    void jump() {
        Scope& target = readLabel();
        stack_.pop(target.labelTypes(), values_);
        ir_.jump(carryTo(target));
        endFlow();
    }

    void branch() {
        Scope& target = readLabel();
        const ir::Value condition = stack_.pop(I32);
        stack_.pop(target.labelTypes(), values_);
        stack_.push(target.labelTypes(), values_);
        const ir::Block taken = carryTo(target);
        const ir::Block next = ir_.newBlock();
        ir_.branch(condition, taken, next);
        startBlock(next);
    }

    void branchTable() {
        const ir::Value index = stack_.pop(I32);
        targets_.clear();
        for (uint64_t left = uint64_t{in_.u32()} + 1; left > 0; --left) {
            Scope& target = readLabel();
            const TypeList types = target.labelTypes();
            in_.require(targets_.empty() || types.size() == values_.size(),
                        "the labels of a `br_table` take different numbers of values");
            // In unreachable code the labels may read the same operands as different types.
            stack_.peek(types, values_);
            targets_.push_back(carryTo(target));
        }
        const ir::Block otherwise = targets_.back();
        targets_.pop_back();
        ir_.branchTable(index, targets_, otherwise);
        endFlow();
    }

    void leave() {
        stack_.pop(type_.results, values_);
        ir_.retAll(values_);
        endFlow();
    }

    // Calls.

    void popArguments(const FunctionType& callee, bool isTail) {
        in_.require(!isTail || callee.results == type_.results,
                    "a tail call's results are not the function's");
        stack_.pop(callee.parameters, values_);
        makesCalls_ |= !isTail;
    }

    void callDirect(bool isTail) {
        const uint32_t function = in_.index(module_.functions.size(), "function");
        const FunctionType& type = module_.typeOf(function);
        popArguments(type, isTail);
        if (!isTail)
            return stack_.push(type.results, ir_.callDirect({function}, values_));
        ir_.tailCallDirect({function}, values_);
        endFlow();
    }

    void callIndirect(bool isTail) {
        const uint32_t typeIndex = in_.index(module_.types.size(), "type");
        const uint32_t table = in_.index(module_.tables.size(), "table");
        in_.require(module_.tables[table].element == FuncRef, "the table does not hold functions");
        const FunctionType& type = module_.types[typeIndex];
        const ir::Value code = findCallee(table, stack_.pop(I32), typeIndex);
        popArguments(type, isTail);
        if (!isTail)
            return stack_.push(type.results, ir_.callIndirect(type.signature, code, values_));
        ir_.tailCallIndirect(type.signature, code, values_);
        endFlow();
    }

    ir::Value findCallee(uint32_t table, ir::Value index, uint32_t type) {
        using enum ir::Condition;
        const ir::Value callee =
            ir_.load(ir::Type::I64, storage_.element(table, index, TrapKind::CallBounds));
        const auto field = [&](ir::Type fieldType, int32_t offset) {
            return ir_.load(fieldType, {.base = callee, .offset = offset, .isImmutable = true});
        };
        ir_.trapUnless(ir_.compare(NotEqual, callee, ir_.i64(0)), idOf(TrapKind::CallOfNull));
        const ir::Value typeId = field(ir::Type::I32, offsetof(Callable, typeId));
        ir_.trapUnless(ir_.compare(Equal, typeId, ir_.i32(module_.types[type].id)),
                       idOf(TrapKind::CallType));
        const ir::Value code = field(ir::Type::I64, offsetof(Callable, code));
        if (!module_.sharesReferences)
            return code;

        // A function of another instance needs other values in the pinned registers.
        ir_.store(slotAt(ir_, slot::kForeignCallee, alias::kRuntime), callee);
        const ir::Value context = field(ir::Type::I64, offsetof(Callable, context));
        const ir::Value isOurs = ir_.compare(Equal, context, ir_.pinned(kContextRegister));
        return ir_.select(isOurs, code, ir_.addressOf(bridges_[type]));
    }

    const Module& module_;
    const FunctionType& type_;
    std::span<const ir::Symbol> bridges_;
    ir::Builder& ir_;
    Reader in_;
    Operands stack_;
    Storage storage_;
    std::vector<Local>& locals_;
    std::vector<Scope>& scopes_;
    std::vector<ir::Variable>& carriers_;
    std::vector<ir::Value>& values_;
    std::vector<ir::Block>& targets_;
    /// The current block has not had its jump, branch or return.
    bool isOpen_ = true;
    bool makesCalls_ = false;
};

} // namespace

void translateFunction(const Module& module, uint32_t function, std::span<const ir::Symbol> bridges,
                       ir::Builder& ir) {
    thread_local Buffers buffers;
    Translator(module, function, bridges, ir, buffers).translate();
}

} // namespace wasm
