#include "lib/BufferAccess.h"
#include "lib/Integers.h"
#include "lib/Items.h"
#include "lib/Numerics.h"
#include "lib/Random.h"
#include "lib/Text.h"
#include "runtime/Operations.h"

namespace kalua::vm {
namespace lib {
namespace {

constexpr Value kGiveUp = Value::absent();

template <auto definition>
constexpr FastBuiltin kFast = Bound<definition>::fastForm;

/// For work that may allocate much: leaves it to the real function if that has to collect first.
template <typename Work>
[[gnu::noinline]] Value unlessCollectionIsNeeded(lua_State* L, Work work) {
    return L->global->heap.isOverdue() ? kGiveUp : unlessRefused(kGiveUp, work);
}

bool isWritableTable(Value value) {
    return value.isTable() && !value.asTable()->isReadOnly();
}

Value giveUp(lua_State*, const Value*, int) {
    return kGiveUp;
}

/// The caller may want all the arguments back, and a fast form has one result.
Value fastAssert(lua_State*, const Value* arguments, int count) {
    return count == 1 && !arguments[0].isFalsy() ? arguments[0] : kGiveUp;
}

Value fastType(lua_State* L, const Value* arguments, int count) {
    return count >= 1 ? Value::of(L->global->typeNames[typeOf(arguments[0])]) : kGiveUp;
}

Value fastTypeof(lua_State* L, const Value* arguments, int count) {
    return count >= 1 ? Value::of(typeNameOf(*L->global, arguments[0])) : kGiveUp;
}

Value fastRawGet(lua_State* L, const Value* arguments, int count) {
    if (count < 2 || !arguments[0].isTable())
        return kGiveUp;
    return rawGet(*L->global, arguments[0].asTable(), arguments[1]);
}

Value fastRawSet(lua_State* L, const Value* arguments, int count) {
    // A key that is unequal to itself has a NaN in it.
    if (count < 3 || !isWritableTable(arguments[0]) || arguments[1].isNil() ||
        !rawEqual(arguments[1], arguments[1]))
        return kGiveUp;
    return unlessRefused(kGiveUp, [&] {
        rawSet(L, arguments[0].asTable(), arguments[1], arguments[2]);
        return arguments[0];
    });
}

Value fastRawEqual(lua_State*, const Value* arguments, int count) {
    return count >= 2 ? Value::boolean(rawEqual(arguments[0], arguments[1])) : kGiveUp;
}

Value fastRawLength(lua_State* L, const Value* arguments, int count) {
    if (count >= 1 && arguments[0].isTable())
        return numberOf(rawLength(arguments[0].asTable()));
    return kFast<stringLength>(L, arguments, count);
}

Value fastGetMetatable(lua_State* L, const Value* arguments, int count) {
    if (count < 1)
        return kGiveUp;
    Table* metatable = metatableOf(*L->global, arguments[0]);
    if (metatable == nullptr)
        return Value::nil();
    const Value substitute = metamethod(*L->global, metatable, Metamethod::Metatable);
    return substitute.isNil() ? Value::of(metatable) : substitute;
}

Value fastSetMetatable(lua_State* L, const Value* arguments, int count) {
    if (count < 2 || !isWritableTable(arguments[0]) ||
        !(arguments[1].isTable() || arguments[1].isNil()))
        return kGiveUp;
    Table* table = arguments[0].asTable();
    if (!metamethod(*L->global, table->metatable, Metamethod::Metatable).isNil())
        return kGiveUp;
    setMetatable(L, table, arguments[1].isNil() ? nullptr : arguments[1].asTable());
    return arguments[0];
}

Value fastToNumber(lua_State*, const Value* arguments, int count) {
    if (count != 1)
        return kGiveUp;
    const std::optional<double> number = toNumber(arguments[0]);
    return number ? Value::number(*number) : Value::nil();
}

Value fastClamp(lua_State* L, const Value* arguments, int count) {
    // What is no number compares as a NaN does.
    const bool isOrdered = count >= 3 && arguments[1].asNumber() <= arguments[2].asNumber();
    return isOrdered ? kFast<clamp<double>>(L, arguments, count) : kGiveUp;
}

Value fastLogarithm(lua_State* L, const Value* arguments, int count) {
    return (count == 1 ? kFast<naturalLogarithm> : kFast<logarithm>)(L, arguments, count);
}

Value fastTestBits(lua_State* L, const Value* arguments, int count) {
    const Value bits = AllAnd<uint32_t>::fastForm(L, arguments, count);
    return bits == kGiveUp ? kGiveUp : Value::boolean(bits.asNumber() != 0);
}

/// Whether there are at least `fewest` arguments, and the second and third, if any, are
/// numbers.
bool hasNumbersAfterFirst(const Value* arguments, int count, int fewest) {
    return count >= fewest && (count < 2 || arguments[1].isNumber()) &&
           (count < 3 || arguments[2].isNumber());
}

int32_t intAt(const Value* arguments, int count, int index, int32_t otherwise = 0) {
    return index < count ? toInt32(arguments[index].asNumber()) : otherwise;
}

Value fastExtract(lua_State*, const Value* arguments, int count) {
    if (!hasNumbersAfterFirst(arguments, count, 2) || !arguments[0].isNumber())
        return kGiveUp;
    const BitField<uint32_t> field{intAt(arguments, count, 1), intAt(arguments, count, 2, 1)};
    return field.isValid() ? numberOf(field.extract(toUint32(arguments[0].asNumber()))) : kGiveUp;
}

Value fastByte(lua_State*, const Value* arguments, int count) {
    if (!hasNumbersAfterFirst(arguments, count, 1) || !arguments[0].isString())
        return kGiveUp;
    const int32_t first = intAt(arguments, count, 1, 1);
    const std::string_view bytes =
        slice(arguments[0].asString(), first, intAt(arguments, count, 2, first));
    if (bytes.size() == 1)
        return numberOf(static_cast<uint8_t>(bytes[0]));
    return bytes.empty() ? kNoResult : kGiveUp;
}

Value fastCharacter(lua_State* L, const Value* arguments, int count) {
    std::array<char, String::kMaxShort> bytes;
    if (count > std::ssize(bytes))
        return kGiveUp;
    for (int index = 0; index < count; ++index) {
        // What is no number truncates as a NaN does, to below any range.
        const int32_t code = intAt(arguments, count, index);
        if (code < 0 || code > UINT8_MAX)
            return kGiveUp;
        bytes[index] = static_cast<char>(code);
    }
    return makeString(L, {bytes.data(), static_cast<size_t>(count)});
}

Value fastSubstring(lua_State* L, const Value* arguments, int count) {
    if (!hasNumbersAfterFirst(arguments, count, 2) || !arguments[0].isString())
        return kGiveUp;
    const String* string = arguments[0].asString();
    const auto take = [L, string, first = intAt(arguments, count, 1),
                       last = intAt(arguments, count, 2, -1)] {
        return substring(L, string, first, last);
    };
    return string->size <= kMaxCellSize ? take() : unlessCollectionIsNeeded(L, take);
}

Value fastInsert(lua_State* L, const Value* arguments, int count) {
    if (count != 2 || !isWritableTable(arguments[0]))
        return kGiveUp;
    if (tryAppendItem(L, arguments[0].asTable(), arguments[1])) [[likely]]
        return kNoResult;
    return unlessCollectionIsNeeded(L, [L, table = arguments[0].asTable(), item = arguments[1]] {
        appendItem(L, table, item);
        return kNoResult;
    });
}

Value fastRemove(lua_State* L, const Value* arguments, int count) {
    if (count > 2 || !hasNumbersAfterFirst(arguments, count, 1) || !isWritableTable(arguments[0]))
        return kGiveUp;
    const auto length = static_cast<int32_t>(rawLength(arguments[0].asTable()));
    const int32_t position = intAt(arguments, count, 1, length);
    return position >= 1 && position <= length
               ? removeItem(L, arguments[0].asTable(), position, length)
               : kNoResult;
}

/// A long list is left to the function, which may collect first.
Value fastCreate(lua_State* L, const Value* arguments, int count) {
    constexpr int32_t longest = 4096;
    const int32_t size = intAt(arguments, count, 0, -1);
    if (size < 0 || size > longest)
        return kGiveUp;
    return unlessCollectionIsNeeded(L, [L, size, filler = count > 1 ? arguments[1] : Value::nil()] {
        return Value::of(newFilledList(L, size, filler));
    });
}

Value fastToString(lua_State* L, const Value* arguments, int count) {
    if (count < 1 || !(arguments[0].isNumber() || arguments[0].isString()) ||
        !metamethod(*L->global, arguments[0], Metamethod::ToString).isNil())
        return kGiveUp;
    return arguments[0].isString() ? arguments[0] : Value::of(joinStrings(L, {arguments, 1}));
}

Value fastRandom(lua_State* L, const Value* arguments, int count) {
    if (count == 0)
        return Value::number(randomFraction(*L->global));
    if (count > 2 || !arguments[0].isNumber() || !arguments[count - 1].isNumber())
        return kGiveUp;
    const int64_t low = count == 2 ? intAt(arguments, count, 0) : 1;
    const int64_t choices = intAt(arguments, count, count - 1) - low + 1;
    return choices >= 1 && choices <= UINT32_MAX ? numberOf(low + randomBelow(*L->global, choices))
                                                 : kGiveUp;
}

Value fastInteger(lua_State* L, const Value* arguments, int count) {
    return count >= 1 && arguments[0].isNumber() ? exactInteger(L, arguments[0].asNumber())
                                                 : kGiveUp;
}

template <typename As>
Value fastRemainder(lua_State* L, const Value* arguments, int count) {
    if (count < 2 || !isInteger(arguments[0]) || !isInteger(arguments[1]))
        return kGiveUp;
    const auto divisor = static_cast<As>(asInteger(arguments[1]));
    if (divisor <= 0)
        return kGiveUp;
    return newInteger(L, static_cast<int64_t>(static_cast<As>(asInteger(arguments[0])) % divisor));
}

/// Where a buffer and an offset point, or null.
inline char* bufferBytes(const Value* arguments, int count, int size) {
    const int32_t offset = intAt(arguments, count, 1, -1);
    auto* buffer = offset >= 0 ? objectOf<Buffer>(arguments[0]) : nullptr;
    return buffer != nullptr && isWithin(buffer, offset, size) ? buffer->data() + offset : nullptr;
}

template <typename T>
Value fastRead(lua_State* L, const Value* arguments, int count) {
    const char* bytes = bufferBytes(arguments, count, sizeof(T));
    return bytes != nullptr ? loadAs<T>(L, bytes) : kGiveUp;
}

template <typename T>
Value fastWrite(lua_State*, const Value* arguments, int count) {
    char* bytes = bufferBytes(arguments, count, sizeof(T));
    if (bytes == nullptr || count < 3 || !Parameter<Written<T>>::accepts(arguments[2]))
        return kGiveUp;
    storeAs<T>(bytes, Parameter<Written<T>>::read(arguments[2]));
    return kNoResult;
}

Value fastVector(lua_State* L, const Value* arguments, int count) {
    return count == 2 ? kFast<makeFlatLanes>(L, arguments, count)
                      : kFast<makeLanes>(L, arguments, count);
}

/// It has no default, so that the compiler notices a builtin that is missing.
constexpr FastBuiltin fastFormOf(Builtin builtin) {
    switch (builtin) {
    case Builtin::Assert: return fastAssert;
    case Builtin::Type: return fastType;
    case Builtin::Typeof: return fastTypeof;
    case Builtin::RawGet: return fastRawGet;
    case Builtin::RawSet: return fastRawSet;
    case Builtin::RawEqual: return fastRawEqual;
    case Builtin::RawLen: return fastRawLength;
    case Builtin::GetMetatable: return fastGetMetatable;
    case Builtin::SetMetatable: return fastSetMetatable;
    case Builtin::ToNumber: return fastToNumber;
    case Builtin::ToString: return fastToString;
    case Builtin::Random: return fastRandom;

    case Builtin::Abs: return kFast<absolute>;
    case Builtin::Floor: return kFast<roundDown>;
    case Builtin::Ceil: return kFast<roundUp>;
    case Builtin::Round: return kFast<roundToNearest>;
    case Builtin::Sqrt: return kFast<squareRoot>;
    case Builtin::Sign: return kFast<sign<double>>;
    case Builtin::Min: return Folded<double, minimum>::fastForm;
    case Builtin::Max: return Folded<double, maximum>::fastForm;
    case Builtin::Clamp: return fastClamp;
    case Builtin::Sin: return kFast<sine>;
    case Builtin::Cos: return kFast<cosine>;
    case Builtin::Tan: return kFast<tangent>;
    case Builtin::Asin: return kFast<arcSine>;
    case Builtin::Acos: return kFast<arcCosine>;
    case Builtin::Atan: return kFast<arcTangent>;
    case Builtin::Atan2: return kFast<arcTangent2>;
    case Builtin::Exp: return kFast<exponential>;
    case Builtin::Log: return fastLogarithm;
    case Builtin::Pow: return kFast<power>;
    case Builtin::Fmod: return kFast<truncatedModulo>;

    case Builtin::Band: return AllAnd<uint32_t>::fastForm;
    case Builtin::Bor: return AllOr<uint32_t>::fastForm;
    case Builtin::Bxor: return AllXor<uint32_t>::fastForm;
    case Builtin::Bnot: return kFast<bitNot<uint32_t>>;
    case Builtin::Btest: return fastTestBits;
    case Builtin::Lshift: return kFast<shiftLeft<uint32_t>>;
    case Builtin::Rshift: return kFast<shiftRight<uint32_t>>;
    case Builtin::Arshift: return kFast<shiftRightSigned<uint32_t>>;
    case Builtin::Lrotate: return kFast<rotateLeft<uint32_t>>;
    case Builtin::Rrotate: return kFast<rotateRight<uint32_t>>;
    case Builtin::Extract: return fastExtract;
    case Builtin::Countlz: return kFast<leadingZeros<uint32_t>>;
    case Builtin::Countrz: return kFast<trailingZeros<uint32_t>>;
    case Builtin::Byteswap: return kFast<swapBytes<uint32_t>>;

    case Builtin::StringByte: return fastByte;
    case Builtin::StringChar: return fastCharacter;
    case Builtin::StringLen: return kFast<stringLength>;
    case Builtin::StringSub: return fastSubstring;
    case Builtin::TableInsert: return fastInsert;
    case Builtin::TableRemove: return fastRemove;
    case Builtin::TableCreate: return fastCreate;

    case Builtin::BufferLen: return kFast<bufferLength>;
    case Builtin::ReadI8: return fastRead<int8_t>;
    case Builtin::ReadU8: return fastRead<uint8_t>;
    case Builtin::ReadI16: return fastRead<int16_t>;
    case Builtin::ReadU16: return fastRead<uint16_t>;
    case Builtin::ReadI32: return fastRead<int32_t>;
    case Builtin::ReadU32: return fastRead<uint32_t>;
    case Builtin::ReadF32: return fastRead<float>;
    case Builtin::ReadF64: return fastRead<double>;
    case Builtin::WriteI8:
    case Builtin::WriteU8: return fastWrite<uint8_t>;
    case Builtin::WriteI16:
    case Builtin::WriteU16: return fastWrite<uint16_t>;
    case Builtin::WriteI32:
    case Builtin::WriteU32: return fastWrite<uint32_t>;
    case Builtin::WriteF32: return fastWrite<float>;
    case Builtin::WriteF64: return fastWrite<double>;
    case Builtin::ReadInteger: return fastRead<int64_t>;
    case Builtin::WriteInteger: return fastWrite<int64_t>;

    case Builtin::VectorCreate: return fastVector;
    case Builtin::VectorDot: return kFast<dot>;
    case Builtin::VectorCross: return kFast<cross>;
    case Builtin::VectorMagnitude: return kFast<magnitude>;
    case Builtin::VectorNormalize: return kFast<normalize>;

    case Builtin::IntegerAdd: return kFast<wrappingAdd>;
    case Builtin::IntegerSub: return kFast<wrappingSubtract>;
    case Builtin::IntegerMul: return kFast<wrappingMultiply>;
    case Builtin::IntegerBand: return AllAnd<int64_t>::fastForm;
    case Builtin::IntegerBor: return AllOr<int64_t>::fastForm;
    case Builtin::IntegerBxor: return AllXor<int64_t>::fastForm;
    case Builtin::IntegerBnot: return kFast<bitNot<int64_t>>;
    case Builtin::IntegerLshift: return kFast<shiftLeft<int64_t>>;
    case Builtin::IntegerRshift: return kFast<shiftRight<int64_t>>;
    case Builtin::IntegerLrotate: return kFast<rotateLeft<int64_t>>;
    case Builtin::IntegerRrotate: return kFast<rotateRight<int64_t>>;
    case Builtin::IntegerArshift: return kFast<shiftRightSigned<int64_t>>;
    case Builtin::IntegerNeg: return kFast<wrappingNegate>;
    case Builtin::IntegerBswap: return kFast<swapBytes<int64_t>>;
    case Builtin::IntegerCreate: return fastInteger;
    case Builtin::IntegerToNumber: return kFast<integerToNumber>;
    case Builtin::IntegerRem: return fastRemainder<int64_t>;
    case Builtin::IntegerUrem: return fastRemainder<uint64_t>;
    case Builtin::IntegerLt: return kFast<compareAs<int64_t, std::less>>;
    case Builtin::IntegerLe: return kFast<compareAs<int64_t, std::less_equal>>;
    case Builtin::IntegerGt: return kFast<compareAs<int64_t, std::greater>>;
    case Builtin::IntegerGe: return kFast<compareAs<int64_t, std::greater_equal>>;
    case Builtin::IntegerUlt: return kFast<compareAs<uint64_t, std::less>>;
    case Builtin::IntegerUle: return kFast<compareAs<uint64_t, std::less_equal>>;
    case Builtin::IntegerUgt: return kFast<compareAs<uint64_t, std::greater>>;
    case Builtin::IntegerUge: return kFast<compareAs<uint64_t, std::greater_equal>>;

    case Builtin::None:
    case Builtin::Next:
    case Builtin::Pairs:
    case Builtin::Select:
    case Builtin::Pcall:
    case Builtin::Ipairs:
    case Builtin::IpairsStep: break;
    }
    return giveUp;
}

template <FastBuiltin form, int count>
[[gnu::flatten]] Value looseForm(lua_State* L, Value first, Value second, Value third) {
    const std::array arguments{first, second, third};
    return form(L, arguments.data(), count);
}

template <int count, size_t... builtin>
constexpr std::array<LooseBuiltin, kBuiltins.size()> looseForms(std::index_sequence<builtin...>) {
    return {looseForm<fastFormOf(static_cast<Builtin>(builtin)), count>...};
}

} // namespace
} // namespace lib

constinit const std::array<FastBuiltin, kBuiltins.size()> kFastBuiltins = [] {
    std::array<FastBuiltin, kBuiltins.size()> forms{};
    for (size_t i = 0; i < forms.size(); ++i)
        forms[i] = lib::fastFormOf(static_cast<Builtin>(i));
    return forms;
}();

constinit const decltype(kLooseBuiltins) kLooseBuiltins = [] {
    constexpr std::make_index_sequence<kBuiltins.size()> all;
    return std::array{lib::looseForms<0>(all), lib::looseForms<1>(all), lib::looseForms<2>(all),
                      lib::looseForms<3>(all)};
}();

} // namespace kalua::vm
