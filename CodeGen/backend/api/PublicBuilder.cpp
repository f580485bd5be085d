// `ir::Builder`: functions, blocks, variables and values. PublicControl.cpp has the rest.
#include "api/BuilderState.h"
#include "ir/Verifier.h"
#include "support/Text.h"

#include <utility>

namespace kalua::ir {
namespace {

using backend::Op;

/// A finished function may live long, among very many.
constexpr size_t kFewInstructions = 16;

/// What a public operation is on each kind of operand; Nop where it does not apply.
template <class Operation>
struct Forms {
    Operation operation;
    Op onIntegers;
    Op onFloats = Op::Nop;
    Op onLanes = Op::Nop;
    Op checked = Op::Nop;

    /// If none fits, any will do: the verifier then names the instruction.
    Op scalar(backend::Type type) const {
        return onIntegers == Op::Nop || (isFloat(type) && onFloats != Op::Nop) ? onFloats
                                                                               : onIntegers;
    }
};

constexpr auto kUnaryForms = std::to_array<Forms<Unary>>({
    {Unary::Neg, Op::Neg, Op::FloatNeg, Op::VectorNeg},
    {Unary::Not, Op::Not},
    {Unary::CountLeadingZeros, Op::CountLeadingZeros},
    {Unary::CountTrailingZeros, Op::CountTrailingZeros},
    {Unary::PopCount, Op::PopCount},
    {Unary::ByteSwap, Op::ByteSwap},
    {Unary::SignExtend8, Op::SignExtend8},
    {Unary::SignExtend16, Op::SignExtend16},
    {Unary::Abs, Op::Nop, Op::FloatAbs, Op::VectorAbs},
    {Unary::Sqrt, Op::Nop, Op::FloatSqrt, Op::VectorSqrt},
    {Unary::Floor, Op::Nop, Op::FloatFloor, Op::VectorFloor},
    {Unary::Ceil, Op::Nop, Op::FloatCeil, Op::VectorCeil},
    {Unary::Trunc, Op::Nop, Op::FloatTrunc},
    {Unary::Nearest, Op::Nop, Op::FloatNearest},
});

constexpr auto kBinaryForms = std::to_array<Forms<Binary>>({
    {Binary::Add, Op::Add, Op::FloatAdd, Op::VectorAdd, Op::CheckedAdd},
    {Binary::Sub, Op::Sub, Op::FloatSub, Op::VectorSub, Op::CheckedSub},
    {Binary::Mul, Op::Mul, Op::FloatMul, Op::VectorMul, Op::CheckedMul},
    {Binary::Div, Op::Div, Op::FloatDiv, Op::VectorDiv},
    {Binary::And, Op::And, Op::Nop, Op::VectorAnd},
    {Binary::Or, Op::Or, Op::Nop, Op::VectorOr},
    {Binary::Xor, Op::Xor, Op::Nop, Op::VectorXor},
    {Binary::Rem, Op::Rem},
    {Binary::DivUnsigned, Op::DivUnsigned},
    {Binary::RemUnsigned, Op::RemUnsigned},
    {Binary::MulHigh, Op::MulHigh},
    {Binary::MulHighUnsigned, Op::MulHighUnsigned},
    {Binary::ShiftLeft, Op::ShiftLeft},
    {Binary::ShiftRight, Op::ShiftRight},
    {Binary::ShiftRightSigned, Op::ShiftRightSigned},
    {Binary::RotateLeft, Op::RotateLeft},
    {Binary::RotateRight, Op::RotateRight},
    {Binary::Min, Op::Nop, Op::FloatMin, Op::VectorMin},
    {Binary::Max, Op::Nop, Op::FloatMax, Op::VectorMax},
    {Binary::CopySign, Op::Nop, Op::FloatCopySign},
    {Binary::Minimum, Op::Nop, Op::FloatMinimum},
    {Binary::Maximum, Op::Nop, Op::FloatMaximum},
});

template <class Public, class Internal>
struct Pair {
    Public operation;
    Internal internal;
};

constexpr auto kConversions = std::to_array<Pair<Conversion, Op>>({
    {Conversion::SignExtend, Op::SignExtend},
    {Conversion::ZeroExtend, Op::ZeroExtend},
    {Conversion::Truncate, Op::Truncate},
    {Conversion::IntToFloat, Op::IntToFloat},
    {Conversion::FloatToInt, Op::FloatToInt},
    {Conversion::FloatConvert, Op::FloatConvert},
    {Conversion::Bitcast, Op::Bitcast},
    {Conversion::UnsignedToFloat, Op::UnsignedToFloat},
    {Conversion::FloatToIntSaturating, Op::FloatToIntSaturating},
    {Conversion::FloatToUnsignedSaturating, Op::FloatToUnsignedSaturating},
});

constexpr auto kConditions = std::to_array<Pair<Condition, backend::Condition>>({
    {Condition::Equal, backend::Condition::Equal},
    {Condition::NotEqual, backend::Condition::NotEqual},
    {Condition::Less, backend::Condition::Less},
    {Condition::LessEqual, backend::Condition::LessEqual},
    {Condition::Greater, backend::Condition::Greater},
    {Condition::GreaterEqual, backend::Condition::GreaterEqual},
    {Condition::Below, backend::Condition::Below},
    {Condition::BelowEqual, backend::Condition::BelowEqual},
    {Condition::Above, backend::Condition::Above},
    {Condition::AboveEqual, backend::Condition::AboveEqual},
    {Condition::Ordered, backend::Condition::Ordered},
    {Condition::Unordered, backend::Condition::Unordered},
});

constexpr auto kLanes = std::to_array<Pair<Lanes, backend::Lanes>>({
    {Lanes::F32x4, backend::Lanes::F32x4},
    {Lanes::F64x2, backend::Lanes::F64x2},
    {Lanes::I32x4, backend::Lanes::I32x4},
});

constexpr auto kAccesses = std::to_array<Pair<Access, backend::Access>>({
    {Access::Full, backend::Access::Full},
    {Access::U8, backend::Access::U8},
    {Access::S8, backend::Access::S8},
    {Access::U16, backend::Access::U16},
    {Access::S16, backend::Access::S16},
    {Access::U32, backend::Access::U32},
    {Access::S32, backend::Access::S32},
});

template <class Row, size_t kCount>
const Row& rowFor(const std::array<Row, kCount>& rows, decltype(Row::operation) operation) {
    const auto index = static_cast<size_t>(operation);
    if (index >= kCount)
        throw Error("an enumeration has a value that is none of its members");
    return rows[index];
}

template <class Row, size_t kCount>
constexpr bool isInOrder(const std::array<Row, kCount>& rows) {
    return std::ranges::all_of(
        rows, [&](const Row& row) { return &rows[static_cast<size_t>(row.operation)] == &row; });
}
static_assert(isInOrder(kUnaryForms) && isInOrder(kBinaryForms) && isInOrder(kConversions) &&
              isInOrder(kConditions) && isInOrder(kLanes) && isInOrder(kAccesses));

} // namespace

void Builder::State::fail(std::string_view fault) const {
    const uint32_t line = builder.origin().line;
    throw Error('b' + backend::toChars(builder.block().index) + ": `" + std::string(subject) +
                (line != 0 ? " line=" + backend::toChars(line) : "") + "`: " + std::string(fault));
}

backend::Memory Builder::State::operator[](const Memory& memory) const {
    require(std::has_single_bit(memory.stride) && memory.stride <= 8,
            "the stride must be 1, 2, 4 or 8");
    require(memory.aliasClass < backend::kAliasClassCount, "the alias class must be below 32");
    return {.base = (*this)[memory.base],
            .offset = memory.offset,
            .alias = memory.isImmutable ? backend::kImmutable : memory.aliasClass,
            .index = memory.index.id != Value().id ? (*this)[memory.index] : backend::Value(),
            .scale = static_cast<uint8_t>(std::countr_zero(memory.stride)),
            .access = rowFor(kAccesses, memory.access).internal,
            .isVolatile = memory.isVolatile,
            .mayTrap = memory.mayTrap};
}

const backend::ControlFlow& Builder::State::finish(bool verifies) {
    const backend::ControlFlow& flow = variables.finish();
    // The commonest mistake is also cheap to find.
    verifies = verifies || !std::ranges::all_of(flow.order(), [&](backend::BlockId block) {
                   builder.setBlock(block);
                   return builder.isTerminated();
               });
    if (const std::optional<std::string> fault = verifies ? verify(*function) : std::nullopt)
        throw Error(*fault);
    return flow;
}

Builder::Builder(std::string name, const std::vector<Type>& parameters, Type result)
    : Builder(std::move(name), Signature{parameters, {result}}) {}

Builder::Builder(std::string name, const Signature& signature, uint32_t pinnedRegisters)
    : state_(std::make_unique<State>(std::make_unique<backend::Function>(
          toDeclaration(std::move(name), signature), kFewInstructions))) {
    state_->function->pinnedRegisters = pinnedRegisters;
}

Builder::Builder(const Module& module, Symbol function)
    : state_(std::make_unique<State>(module.state().begin(function, kFewInstructions))) {}

Builder::Builder(std::unique_ptr<State> state) : state_(std::move(state)) {}

Builder::Builder(Builder&& other) noexcept = default;
Builder& Builder::operator=(Builder&& other) noexcept = default;
Builder::~Builder() = default;

Builder::State& Builder::state() const {
    if (state_ == nullptr)
        throw Error("the builder has finished its function");
    return *state_;
}

Function Builder::finish() {
    state();
    const std::unique_ptr<State> finished = std::move(state_);
    finished->finish(true);
    return Function(
        std::make_shared<Function::Body>(Function::Body{std::move(finished->function)}));
}

Block Builder::newBlock() {
    return {state().builder.newBlock()};
}

Block Builder::newColdBlock() {
    return {state().builder.newColdBlock()};
}

void Builder::setBlock(Block block) {
    State& s = state().about("setBlock");
    s.builder.setBlock(s[block]);
}

Block Builder::currentBlock() const {
    return {state().builder.block()};
}

bool Builder::isTerminated() const {
    return state().builder.isTerminated();
}

void Builder::setLine(uint32_t line) {
    state().builder.setOrigin({line});
}

Variable Builder::variable(Type type, std::string_view name) {
    State& s = state().about("variable");
    s.require(type != Type::Void, "a variable cannot be void");
    return {s.variables.declare(toInternal(type),
                                name.empty() ? backend::NameId() : s.function->addName(name))};
}

Variable Builder::variable(Value initial, std::string_view name) {
    const Variable declared = variable(typeOf(initial), name);
    set(declared, initial);
    return declared;
}

Value Builder::get(Variable variable) {
    State& s = state().about("get");
    return {s.variables.get(s[variable], s.builder.block())};
}

void Builder::set(Variable variable, Value value) {
    State& s = state().about("set");
    s.require(!s.builder.isTerminated(), "the block has ended already");
    s.require(s.variables.typeOf(s[variable]) == s.builder.typeOf(s[value]),
              "the value does not have the variable's type");
    s.variables.set(s[variable], s.builder.block(), s[value]);
}

Type Builder::typeOf(Value value) const {
    const State& s = state().about("typeOf");
    return toPublic(s.builder.typeOf(s[value]));
}

Value Builder::parameter(uint32_t index) const {
    const State& s = state().about("parameter");
    s.require(index < s.function->parameters.size(), "the function has no such parameter");
    return {s.builder.parameter(index)};
}

Value Builder::i32(int32_t value) {
    return {state().builder.i32(value)};
}

Value Builder::i64(int64_t value) {
    return {state().builder.i64(value)};
}

Value Builder::f32(float value) {
    return {state().builder.f32(value)};
}

Value Builder::f64(double value) {
    return {state().builder.f64(value)};
}

Value Builder::address(uintptr_t bits) {
    return {state().builder.address(bits)};
}

Value Builder::self() {
    return {state().builder.self()};
}

Value Builder::addressOf(Symbol function) {
    State& s = state().about("addressOf");
    static_cast<void>(s[function]);
    return {s.builder.symbol(function.id)};
}

Value Builder::pinned(uint32_t index) {
    State& s = state().about("pinned");
    s.require(index < s.function->pinnedRegisters, "there is no such pinned register");
    return {index == 0 ? s.builder.context() : s.builder.global()};
}

void Builder::pinParameters() {
    state().function->pinsParameters = true;
}

Value Builder::stackSpace(uint32_t bytes) {
    State& s = state().begin(Op::Add).about("stackSpace");
    const uint64_t end = (uint64_t{s.function->reservedBytes} + bytes + 7) / 8 * 8;
    s.require(end <= backend::CompileOptions().maxFrameBytes, "a frame holds at most 256 KB");
    const uint32_t offset = std::exchange(s.function->reservedBytes, static_cast<uint32_t>(end));
    return {s.builder.binary(Op::Add, s.builder.frame(), s.builder.i64(offset))};
}

Value Builder::unary(Unary operation, Value a) {
    const Forms<Unary>& forms = rowFor(kUnaryForms, operation);
    State& s = state().begin(forms.scalar(backend::Type::I64));
    return {s.builder.unary(forms.scalar(s.builder.typeOf(s[a])), s[a])};
}

Value Builder::binary(Binary operation, Value a, Value b) {
    const Forms<Binary>& forms = rowFor(kBinaryForms, operation);
    State& s = state().begin(forms.scalar(backend::Type::I64));
    return {s.builder.binary(forms.scalar(s.builder.typeOf(s[a])), s[a], s[b])};
}

Value Builder::convert(Conversion conversion, Type result, Value a) {
    const Op op = rowFor(kConversions, conversion).internal;
    State& s = state().begin(op);
    return {s.builder.unary(op, toInternal(result), s[a])};
}

Value Builder::compare(Condition condition, Value a, Value b) {
    State& s = state().begin(Op::Compare);
    return {s.builder.compare(rowFor(kConditions, condition).internal, s[a], s[b])};
}

Value Builder::select(Value condition, Value ifTrue, Value ifFalse) {
    State& s = state().begin(Op::Select);
    return {s.builder.select(s[condition], s[ifTrue], s[ifFalse])};
}

Value Builder::unary(Unary operation, Lanes lanes, Value a) {
    const Forms<Unary>& forms = rowFor(kUnaryForms, operation);
    State& s = state().begin(forms.onLanes, forms.scalar(backend::Type::I64), "has no vector form");
    return {s.builder.vectorUnary(forms.onLanes, rowFor(kLanes, lanes).internal, s[a])};
}

Value Builder::binary(Binary operation, Lanes lanes, Value a, Value b) {
    const Forms<Binary>& forms = rowFor(kBinaryForms, operation);
    State& s = state().begin(forms.onLanes, forms.scalar(backend::Type::I64), "has no vector form");
    return {s.builder.vectorBinary(forms.onLanes, rowFor(kLanes, lanes).internal, s[a], s[b])};
}

Value Builder::compareLanes(Condition condition, Lanes lanes, Value a, Value b) {
    State& s = state().begin(Op::VectorCompare);
    return {s.builder.add({.op = Op::VectorCompare,
                           .type = backend::Type::V128,
                           .condition = rowFor(kConditions, condition).internal,
                           .lanes = rowFor(kLanes, lanes).internal},
                          {s[a], s[b]})};
}

Value Builder::anyLane(Value mask) {
    State& s = state().begin(Op::VectorAny);
    return {s.builder.unary(Op::VectorAny, backend::Type::I32, s[mask])};
}

Value Builder::shiftLanes(Binary operation, Value vector, uint32_t count) {
    const Op op = operation == Binary::ShiftLeft          ? Op::VectorShiftLeft
                  : operation == Binary::ShiftRight       ? Op::VectorShiftRight
                  : operation == Binary::ShiftRightSigned ? Op::VectorShiftRightSigned
                                                          : Op::Nop;
    State& s = state().begin(op, rowFor(kBinaryForms, operation).scalar(backend::Type::I32),
                             "is not a shift");
    return {
        s.builder.add({.op = op, .type = backend::Type::V128, .immediate = count}, {s[vector]})};
}

Value Builder::splat(Lanes lanes, Value scalar) {
    State& s = state().begin(Op::Splat);
    return {s.builder.splat(rowFor(kLanes, lanes).internal, s[scalar])};
}

Value Builder::extractLane(Lanes lanes, Value vector, uint32_t lane) {
    State& s = state().begin(Op::ExtractLane);
    return {s.builder.extractLane(rowFor(kLanes, lanes).internal, s[vector], lane)};
}

Value Builder::insertLane(Lanes lanes, Value vector, uint32_t lane, Value scalar) {
    State& s = state().begin(Op::InsertLane);
    return {s.builder.insertLane(rowFor(kLanes, lanes).internal, s[vector], lane, s[scalar])};
}

Value Builder::shuffle(Value vector, uint32_t first, uint32_t second, uint32_t third,
                       uint32_t fourth) {
    State& s = state().begin(Op::Shuffle);
    s.require((first | second | third | fourth) < 4, "there is no such lane");
    const auto selectors = static_cast<uint8_t>(first | second << 2 | third << 4 | fourth << 6);
    return {s.builder.shuffle(s[vector], selectors)};
}

Value Builder::load(Type type, const Memory& memory) {
    State& s = state().begin(Op::Load);
    return {s.builder.load(toInternal(type), s[memory])};
}

void Builder::store(const Memory& memory, Value value) {
    State& s = state().begin(Op::Store);
    s.require(!memory.isImmutable, "immutable memory cannot be written");
    s.builder.store(s[memory], s[value]);
}

void Builder::copyMemory(Value to, Value from, Value bytes, uint8_t aliasClass) {
    State& s = state().begin(Op::CopyMemory);
    const backend::Memory target = s[Memory{.base = to, .aliasClass = aliasClass}];
    s.builder.copyMemory(target.base, s[from], s[bytes], backend::aliasSet(target.alias));
}

void Builder::fillMemory(Value to, Value byte, Value bytes, uint8_t aliasClass) {
    State& s = state().begin(Op::FillMemory);
    const backend::Memory target = s[Memory{.base = to, .aliasClass = aliasClass}];
    s.builder.fillMemory(target.base, s[byte], s[bytes], backend::aliasSet(target.alias));
}

Value Builder::checked(Binary operation, Value a, Value b, uint32_t id,
                       const std::vector<Value>& values) {
    const Forms<Binary>& forms = rowFor(kBinaryForms, operation);
    State& s =
        state().begin(forms.checked, forms.scalar(backend::Type::I32), "has no checked form");
    return {s.builder.checked(forms.checked, s[a], s[b], id, s.builder.state(s[values]))};
}

} // namespace kalua::ir
