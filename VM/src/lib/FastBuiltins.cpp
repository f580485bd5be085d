#include "lib/FastBuiltins.h"

#include "bytecode/Shortcuts.h"
#include "execution/Operations.h"
#include "execution/Retrying.h"
#include "lib/BufferRanges.h"
#include "lib/Integers.h"
#include "lib/Items.h"
#include "lib/Noise.h"
#include "lib/Numerics.h"
#include "lib/Random.h"
#include "lib/Text.h"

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
    return count >= 1 ? Value::of(L->global->names.types[typeOf(arguments[0])]) : kGiveUp;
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

template <typename T>
Value fastTestBits(lua_State*, const Value* arguments, int count) {
    auto bits = static_cast<T>(-1);
    for (const Value argument : std::span(arguments, count)) {
        if (!Parameter<T>::accepts(argument))
            return kGiveUp;
        bits &= Parameter<T>::read(argument);
    }
    return Value::boolean(bits != 0);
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

Value fastNoise(lua_State*, const Value* arguments, int count) {
    if (!hasNumbersAfterFirst(arguments, count, 1) || !arguments[0].isNumber())
        return kGiveUp;
    const auto at = [&](int index) { return index < count ? arguments[index].asNumber() : 0; };
    return Value::number(noise(at(0), at(1), at(2)));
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
    bytes[0] = 0; // or GCC takes an empty string for a read of it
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

/// Whether work in proportion to it is too little to poll or to collect for.
bool isSmallList(const Table* table) {
    constexpr uint32_t longest = 4096;
    return table->arrayCapacity() <= longest &&
           (table->hash == nullptr || table->hash->capacity <= longest);
}

Value fastClone(lua_State* L, const Value* arguments, int count) {
    if (count < 1 || !arguments[0].isTable())
        return kGiveUp;
    const Table* table = arguments[0].asTable();
    if (!isSmallList(table) ||
        !metamethod(*L->global, table->metatable, Metamethod::Metatable).isNil())
        return kGiveUp;
    return unlessCollectionIsNeeded(L, [L, table] { return Value::of(cloneTable(L, table)); });
}

Value fastFind(lua_State* L, const Value* arguments, int count) {
    if (count != 2 || !arguments[0].isTable() || !isSmallList(arguments[0].asTable()))
        return kGiveUp;
    const Table* table = arguments[0].asTable();
    const Value wanted = arguments[1];
    if (!isEqualOnlyToItself(wanted) || (!wanted.isNumber() && !wanted.isString() &&
                                         !metamethod(*L->global, wanted, Metamethod::Eq).isNil()))
        return kGiveUp;
    // The key after the array's last is never in the hash part.
    const uint32_t index = table->arrayEnd > 1 ? skipToItem(table, 1, wanted) : 1;
    return index < table->arrayEnd && table->array[index] == wanted ? numberOf(index)
                                                                    : Value::nil();
}

Value fastToString(lua_State* L, const Value* arguments, int count) {
    if (count < 1 || arguments[0].isTable() || objectOf<Userdata>(arguments[0]) != nullptr ||
        !metamethod(*L->global, arguments[0], Metamethod::ToString).isNil())
        return kGiveUp;
    return Value::of(toDisplayString(L, arguments[0]));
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

Value fastRandomSeed(lua_State* L, const Value* arguments, int count) {
    if (count < 1 || !arguments[0].isNumber())
        return kGiveUp;
    seedRandom(*L->global, intAt(arguments, count, 0));
    return kNoResult;
}

Value fastIntegerOfText(lua_State* L, const Value* arguments, int count) {
    const int32_t base = intAt(arguments, count, 1, 10);
    const bool isPlain =
        count >= 1 && arguments[0].isString() && arguments[0].asString()->isShort();
    return isPlain && base >= 2 && base <= 36 ? parseInteger(L, arguments[0].asString(), base)
                                              : kGiveUp;
}

/// For a result of `size` bytes. A large one is left to the function, which may collect first.
template <typename Make>
Value makeIfSmall(lua_State* L, int64_t size, Make make) {
    constexpr int64_t largest = 32768;
    return size >= 0 && size <= largest ? unlessCollectionIsNeeded(L, make) : kGiveUp;
}

Value fastBuffer(lua_State* L, const Value* arguments, int count) {
    const int32_t size = intAt(arguments, count, 0, -1);
    return makeIfSmall(L, size, [L, size] { return Value::of(newBuffer(L, size)); });
}

Value fastBufferOf(lua_State* L, const Value* arguments, int count) {
    if (count < 1 || !arguments[0].isString())
        return kGiveUp;
    const String* text = arguments[0].asString();
    return makeIfSmall(L, text->size, [L, text] { return bufferOf(L, text->view()); });
}

Value textIn(lua_State* L, Buffer* buffer, int64_t offset, int64_t size) {
    if (!isWithin(buffer, offset, size))
        return kGiveUp;
    const std::string_view bytes(buffer->data() + offset, size);
    return makeIfSmall(L, size, [L, bytes] { return makeString(L, bytes); });
}

Value fastBufferText(lua_State* L, const Value* arguments, int count) {
    auto* buffer = count >= 1 ? objectOf<Buffer>(arguments[0]) : nullptr;
    return buffer != nullptr ? textIn(L, buffer, 0, buffer->size) : kGiveUp;
}

Value fastReadString(lua_State* L, const Value* arguments, int count) {
    auto* buffer = count >= 3 ? objectOf<Buffer>(arguments[0]) : nullptr;
    return buffer != nullptr
               ? textIn(L, buffer, intAt(arguments, count, 1), intAt(arguments, count, 2))
               : kGiveUp;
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
    if (kLaneCount == 4 && count >= 4)
        return kFast<makeFourLanes>(L, arguments, count);
    return count == 2 ? kFast<makeFlatLanes>(L, arguments, count)
                      : kFast<makeLanes>(L, arguments, count);
}

Value fastAngle(lua_State* L, const Value* arguments, int count) {
    return Overloads<angleBetween, angleAbout>::fastForm(L, arguments, count);
}

// The column of forms in the table of builtins.

struct Forms {
    lua_CFunction function;
    FastBuiltin fast;
    bool hasFastForm = true;
};

/// Both forms, from one plain function; see Binding.h.
template <auto definition>
constexpr Forms kBound{Bound<definition>::function, Bound<definition>::fastForm};
template <typename Fold>
constexpr Forms kFolded{Fold::function, Fold::fastForm};
template <typename T>
constexpr Forms kReads{readBuffer<T>, fastRead<T>};
template <typename T>
constexpr Forms kWrites{writeBuffer<T>, fastWrite<T>};
// With the rest of these, the builtin's library exports the function.
template <FastBuiltin form>
constexpr Forms kFastForm{nullptr, form};
constexpr Forms kNoFastForm{nullptr, giveUp, false};
template <typename Definitions>
constexpr Forms kTries{nullptr, Definitions::fastForm};
template <Division kind>
constexpr Forms kDivides = kTries<Overloads<tryDivide<kind>>>;
template <typename T>
constexpr Forms kExtracts = kTries<Overloads<&tryExtract<T>, &tryExtract<T, Signed<T>>>>;
template <typename T>
constexpr Forms kReplaces = kTries<Overloads<&tryReplace<T>, &tryReplace<T, Signed<T>>>>;

using Least = Folded<double, minimum>;
using Greatest = Folded<double, maximum>;
template <auto combine>
using LanesOf = Folded<Lanes, eachPair<combine>>;
template <auto combine>
using IntegersOf = Folded<int64_t, combine>;
template <template <typename> class Compare>
constexpr Forms kSigned = kBound<compareAs<int64_t, Compare>>;
template <template <typename> class Compare>
constexpr Forms kUnsigned = kBound<compareAs<uint64_t, Compare>>;

#define KALUA_ROW(id, library, name, result, changes, forms, lowering) forms,
constexpr std::array kForms{kNoFastForm, KALUA_BUILTINS(KALUA_ROW)};
#undef KALUA_ROW

static_assert([] {
    for (size_t i = 0; i < kForms.size(); ++i)
        if (kBuiltins[i].hasFastForm != kForms[i].hasFastForm)
            return false;
    return true;
}());

template <FastBuiltin form, int count>
[[gnu::flatten]] Value looseForm(lua_State* L, Value first, Value second, Value third) {
    const std::array arguments{first, second, third};
    return form(L, arguments.data(), count);
}

template <int count, size_t... builtin>
constexpr std::array<LooseBuiltin, kBuiltins.size()> looseForms(std::index_sequence<builtin...>) {
    return {looseForm<kForms[builtin].fast, count>...};
}

} // namespace
} // namespace lib

template <Builtin builtin, int count>
[[gnu::flatten]] Value runLoose(lua_State* L, Value first, Value second, Value third) {
    return lib::looseForm<lib::kForms[static_cast<size_t>(builtin)].fast, count>(L, first, second,
                                                                                 third);
}

#define KALUA_DEFINE(name, count)                                                                  \
    template Value runLoose<Builtin::name, count>(lua_State*, Value, Value, Value);
KALUA_BUILTIN_SHORTCUTS(KALUA_DEFINE)
#undef KALUA_DEFINE

lua_CFunction functionOf(Builtin builtin) {
    return lib::kForms[static_cast<size_t>(builtin)].function;
}

constinit const std::array<FastBuiltin, kBuiltins.size()> kFastBuiltins = [] {
    std::array<FastBuiltin, kBuiltins.size()> forms{};
    for (size_t i = 0; i < forms.size(); ++i)
        forms[i] = lib::kForms[i].fast;
    return forms;
}();

constinit const decltype(kLooseBuiltins) kLooseBuiltins = [] {
    constexpr std::make_index_sequence<kBuiltins.size()> all;
    return std::array{lib::looseForms<0>(all), lib::looseForms<1>(all), lib::looseForms<2>(all),
                      lib::looseForms<3>(all)};
}();

} // namespace kalua::vm
