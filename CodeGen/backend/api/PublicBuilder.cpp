// `ir::Builder`. It checks at once what would make building unsafe, and leaves types and dominance
// to the verifier.
#include "Compile.h"
#include "api/Bodies.h"
#include "api/Variables.h"
#include "ir/Builder.h"
#include "ir/Verifier.h"
#include "support/Text.h"

#include <utility>

namespace kalua::ir {
namespace {

using backend::Op;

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
});

template <class Row, size_t kCount>
const Row& rowFor(const std::array<Row, kCount>& rows, decltype(Row::operation) operation) {
    const auto found = std::ranges::find(rows, operation, &Row::operation);
    if (found == rows.end())
        throw Error("an enumeration has a value that is none of its members");
    return *found;
}

} // namespace

struct Builder::State {
    explicit State(std::unique_ptr<backend::Function> empty)
        : function(std::move(empty)), builder(*function), variables(*function) {}

    std::unique_ptr<backend::Function> function;
    backend::Builder builder;
    backend::Variables variables;
    /// What is being built, for errors.
    std::string_view subject;

    void require(bool holds, std::string_view fault) const {
        if (!holds) {
            const uint32_t line = builder.origin().line;
            throw Error(
                'b' + backend::toChars(builder.block().index) + ": `" + std::string(subject) +
                (line != 0 ? " line=" + backend::toChars(line) : "") + "`: " + std::string(fault));
        }
    }

    State& about(std::string_view what) {
        subject = what;
        return *this;
    }
    /// Before appending an instruction.
    State& begin(Op op) {
        about(name(op)).require(!builder.isTerminated(), "the block has ended already");
        return *this;
    }
    State& begin(Op op, Op scalarForm, std::string_view refusal) {
        about(name(scalarForm)).require(op != Op::Nop, refusal);
        return begin(op);
    }

    backend::Value operator[](Value value) const {
        require(value.id < function->instructions.size(), "a value is not one of this builder's");
        return backend::Value(value.id);
    }
    backend::BlockId operator[](Block block) const {
        require(block.id < function->blocks.size(), "a block is not one of this builder's");
        return backend::BlockId(block.id);
    }
    backend::VariableId operator[](Variable variable) const {
        require(variable.id < variables.count(), "the variable is not one of this builder's");
        return backend::VariableId(variable.id);
    }
    std::vector<backend::Value> operator[](const std::vector<Value>& values) const {
        std::vector<backend::Value> internal(values.size());
        std::ranges::transform(values, internal.begin(), [&](Value one) { return (*this)[one]; });
        return internal;
    }
    backend::Memory operator[](const Memory& memory) const {
        require(std::has_single_bit(memory.stride) && memory.stride <= 8,
                "the stride must be 1, 2, 4 or 8");
        require(memory.aliasClass < backend::kAliasClassCount, "the alias class must be below 32");
        return {.base = (*this)[memory.base],
                .offset = memory.offset,
                .alias = memory.aliasClass,
                .index = memory.index.id != Value().id ? (*this)[memory.index] : backend::Value(),
                .scale = static_cast<uint8_t>(std::countr_zero(memory.stride)),
                .access = rowFor(kAccesses, memory.access).internal,
                .isVolatile = memory.isVolatile};
    }
    backend::BlockId target(Block block) const {
        require((*this)[block] != backend::Function::kEntry, "nothing may lead to the entry block");
        return (*this)[block];
    }
};

Builder::Builder(std::string name, const std::vector<Type>& parameters, Type result) {
    std::vector<backend::Type> types(parameters.size());
    std::ranges::transform(parameters, types.begin(), toInternal);
    state_ = std::make_unique<State>(std::make_unique<backend::Function>(
        std::move(name), backend::Convention::C, std::move(types), toInternal(result)));
}

Builder::Builder(Builder&& other) noexcept = default;
Builder& Builder::operator=(Builder&& other) noexcept = default;
Builder::~Builder() = default;

Builder::State& Builder::state() const {
    if (state_ == nullptr)
        throw Error("the builder has finished its function");
    return *state_;
}

Function Builder::finish() {
    state().variables.finish();
    std::unique_ptr<backend::Function> function = std::move(state_->function);
    state_.reset();
    if (const std::optional<std::string> fault = backend::verify(*function))
        throw Error(*fault);
    return Function(std::make_shared<Function::Body>(Function::Body{std::move(function)}));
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
    s.builder.store(s[memory], s[value]);
}

Value Builder::call(Type result, Value target, const std::vector<Value>& arguments) {
    State& s = state().begin(Op::CallC);
    return {s.builder.callC(toInternal(result), s[target], s[arguments])};
}

Value Builder::callPure(Type result, Value target, const std::vector<Value>& arguments) {
    State& s = state().begin(Op::CallC);
    return {s.builder.callPure(toInternal(result), s[target], s[arguments])};
}

void Builder::guard(Value condition, uint32_t id, const std::vector<Value>& values) {
    State& s = state().begin(Op::Guard);
    s.builder.guard(s[condition], id, s.builder.state(s[values]));
}

Value Builder::checked(Binary operation, Value a, Value b, uint32_t id,
                       const std::vector<Value>& values) {
    const Forms<Binary>& forms = rowFor(kBinaryForms, operation);
    State& s =
        state().begin(forms.checked, forms.scalar(backend::Type::I32), "has no checked form");
    return {s.builder.checked(forms.checked, s[a], s[b], id, s.builder.state(s[values]))};
}

void Builder::jump(Block target) {
    State& s = state().begin(Op::Jump);
    s.builder.jump(s.target(target));
}

void Builder::branch(Value condition, Block ifTrue, Block ifFalse) {
    State& s = state().begin(Op::Branch);
    s.builder.branch(s[condition], s.target(ifTrue), s.target(ifFalse));
}

void Builder::ret() {
    state().begin(Op::Return).builder.ret();
}

void Builder::ret(Value value) {
    State& s = state().begin(Op::Return);
    s.builder.ret(s[value]);
}

void Builder::unreachable() {
    state().begin(Op::Unreachable).builder.unreachable();
}

} // namespace kalua::ir
