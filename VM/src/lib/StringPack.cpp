// `string.pack`, `string.packsize` and `string.unpack`. Sizes are the same on every platform.
#include "lib/StringLibrary.h"
#include "lib/Text.h"

namespace kalua::vm::lib {
namespace {

constexpr size_t kWordSize = sizeof(uint64_t);
constexpr size_t kWidestInteger = 16;

struct Field {
    enum class Type : uint8_t {
        Signed,
        Unsigned,
        Float,
        FixedString,
        CountedString,
        TerminatedString,
        Padding,
        Setting, ///< takes no room
    };

    Type type = Type::Setting;
    size_t size = 0;    ///< of a counted string, that of its count
    size_t skipped = 0; ///< bytes before it, for alignment

    [[nodiscard]] bool isAligned() const {
        return type == Type::Signed || type == Type::Unsigned || type == Type::Float ||
               type == Type::CountedString;
    }
};

using Type = Field::Type;

/// Reads the format, which is the first argument.
class Layout {
public:
    explicit Layout(lua_State* thread) : L(thread), rest_(stringArgument(L, 1)->view()) {
        rest_ = rest_.substr(0, rest_.find('\0'));
    }

    [[nodiscard]] bool hasMore() const { return !rest_.empty(); }

    /// The next field, given how many bytes precede it.
    Field next(size_t offset) {
        const bool onlyAligns = rest_[0] == 'X';
        Field field = option();
        size_t alignment = field.isAligned() ? field.size : 1;
        if (onlyAligns) {
            const Field model = hasMore() ? option() : Field{};
            luaL_argcheck(L, model.type != Type::FixedString && model.size != 0, 1,
                          "invalid next option for option 'X'");
            alignment = model.size;
        }
        alignment = std::min(alignment, greatestAlignment_);
        luaL_argcheck(L, std::has_single_bit(alignment), 1,
                      "format asks for alignment not power of 2");
        field.skipped = -offset & (alignment - 1);
        return field;
    }

    /// Where the byte of the given significance lies in a number of `size` bytes.
    [[nodiscard]] size_t placeOf(size_t significance, size_t size) const {
        return order_ == std::endian::little ? significance : size - 1 - significance;
    }

private:
    Field option() {
        const char letter = rest_[0];
        rest_.remove_prefix(1);
        switch (letter) {
        case 'b': return {Type::Signed, 1};
        case 'B': return {Type::Unsigned, 1};
        case 'h': return {Type::Signed, 2};
        case 'H': return {Type::Unsigned, 2};
        case 'j': return {Type::Signed, 4};
        case 'J':
        case 'T': return {Type::Unsigned, 4};
        case 'l': return {Type::Signed, 8};
        case 'L': return {Type::Unsigned, 8};
        case 'i': return {Type::Signed, integerSize(4)};
        case 'I': return {Type::Unsigned, integerSize(4)};
        case 'f': return {Type::Float, sizeof(float)};
        case 'd':
        case 'n': return {Type::Float, sizeof(double)};
        case 's': return {Type::CountedString, integerSize(4)};
        case 'z': return {Type::TerminatedString, 0};
        case 'x': return {Type::Padding, 1};
        case 'X': return {Type::Padding, 0};
        case 'c':
            if (const std::optional<size_t> size = number())
                return {Type::FixedString, *size};
            luaL_error(L, "missing size for format option 'c'");
        case '<': order_ = std::endian::little; return {};
        case '>': order_ = std::endian::big; return {};
        case '=': order_ = std::endian::native; return {};
        case '!': greatestAlignment_ = integerSize(kWordSize); return {};
        case ' ': return {};
        default: luaL_error(L, "invalid format option '%c'", letter);
        }
    }

    std::optional<size_t> number() {
        std::optional<size_t> value;
        for (; hasMore() && rest_[0] >= '0' && rest_[0] <= '9'; rest_.remove_prefix(1)) {
            value = value.value_or(0) * 10 + (rest_[0] - '0');
            if (value > String::kMaxSize)
                luaL_error(L, "size specifier is too large");
        }
        return value;
    }

    size_t integerSize(size_t otherwise) {
        const size_t size = number().value_or(otherwise);
        if (size < 1 || size > kWidestInteger)
            luaL_error(L, "integral size (%d) out of limits [1,16]", static_cast<int>(size));
        return size;
    }

    lua_State* L;
    std::string_view rest_;
    std::endian order_ = std::endian::native;
    size_t greatestAlignment_ = 1;
};

uint64_t extendSign(uint64_t bits, size_t size) {
    const size_t unused = size < kWordSize ? 8 * (kWordSize - size) : 0;
    return static_cast<uint64_t>(static_cast<int64_t>(bits << unused) >> unused);
}

bool fitsUnsigned(uint64_t bits, size_t size) {
    return size >= kWordSize || bits >> 8 * size == 0;
}

/// What an integer wider than a word has beyond it.
uint8_t fillerFor(const Field& field, uint64_t bits) {
    return field.type == Type::Signed && static_cast<int64_t>(bits) < 0 ? 0xFF : 0;
}

void addBits(TextBuilder& text, const Layout& layout, const Field& field, uint64_t bits) {
    char* bytes = text.reserve(field.size);
    for (size_t i = 0; i < field.size; ++i)
        bytes[layout.placeOf(i, field.size)] =
            static_cast<char>(i < kWordSize ? bits >> 8 * i : fillerFor(field, bits));
    text.commit(bytes + field.size);
}

uint64_t numberBits(lua_State* L, int position, const Field& field) {
    const double number = numberArgument(L, position);
    if (field.type == Type::Float)
        return field.size == sizeof(float) ? std::bit_cast<uint32_t>(static_cast<float>(number))
                                           : std::bit_cast<uint64_t>(number);
    const auto bits = static_cast<uint64_t>(toInt64(number));
    if (field.type == Type::Signed)
        luaL_argcheck(L, extendSign(bits, field.size) == bits, position, "integer overflow");
    else
        luaL_argcheck(L, fitsUnsigned(bits, field.size), position, "unsigned overflow");
    return bits;
}

uint64_t readBits(lua_State* L, const Layout& layout, const Field& field, const char* bytes) {
    uint64_t bits = 0;
    for (size_t i = 0; i < field.size; ++i) {
        const auto byte = static_cast<uint8_t>(bytes[layout.placeOf(i, field.size)]);
        if (i < kWordSize)
            bits |= uint64_t{byte} << 8 * i;
        else if (byte != fillerFor(field, bits))
            luaL_error(L, "%d-byte integer does not fit into Lua Integer",
                       static_cast<int>(field.size));
    }
    return bits;
}

Value numberFrom(const Field& field, uint64_t bits) {
    if (field.type == Type::Signed)
        return numberOf(static_cast<int64_t>(extendSign(bits, field.size)));
    if (field.type == Type::Unsigned)
        return Value::number(static_cast<double>(bits));
    return Value::canonical(field.size == sizeof(float)
                                ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                : std::bit_cast<double>(bits));
}

} // namespace

int stringPack(lua_State* L) {
    Layout layout(L);
    push(L, Value::nil()); // the first argument that is missing is reported as nil
    TextBuilder text(L);
    int position = 1;
    while (layout.hasMore()) {
        const Field field = layout.next(text.size());
        text.repeat('\0', field.skipped);
        switch (field.type) {
        case Type::Signed:
        case Type::Unsigned:
        case Type::Float: addBits(text, layout, field, numberBits(L, ++position, field)); break;
        case Type::FixedString: {
            const std::string_view string = stringArgument(L, ++position)->view();
            luaL_argcheck(L, string.size() <= field.size, position,
                          "string longer than given size");
            text.add(string);
            text.repeat('\0', field.size - string.size());
            break;
        }
        case Type::CountedString: {
            const std::string_view string = stringArgument(L, ++position)->view();
            luaL_argcheck(L, fitsUnsigned(string.size(), field.size), position,
                          "string length does not fit in given size");
            addBits(text, layout, field, string.size());
            text.add(string);
            break;
        }
        case Type::TerminatedString: {
            const std::string_view string = stringArgument(L, ++position)->view();
            luaL_argcheck(L, string.find('\0') == std::string_view::npos, position,
                          "string contains zeros");
            text.add(string);
            text.add('\0');
            break;
        }
        case Type::Padding:
        case Type::Setting: text.repeat('\0', field.size); break;
        }
    }
    return results(L, text.finish());
}

int stringPackSize(lua_State* L) {
    size_t size = 0;
    for (Layout layout(L); layout.hasMore();) {
        const Field field = layout.next(size);
        luaL_argcheck(L, field.type != Type::CountedString && field.type != Type::TerminatedString,
                      1, "variable-length format");
        size += field.skipped + field.size;
        luaL_argcheck(L, size <= String::kMaxSize, 1, "format result too large");
    }
    return results(L, numberOf(static_cast<int64_t>(size)));
}

int stringUnpack(lua_State* L) {
    Layout layout(L);
    const std::string_view data = stringArgument(L, 2)->view();
    size_t offset = std::max<int64_t>(fromStart(intArgument(L, 3, 1), data.size()), 1) - 1;
    luaL_argcheck(L, offset <= data.size(), 3, "initial position out of string");
    const auto take = [&](uint64_t size) {
        luaL_argcheck(L, size <= data.size() - offset, 2, "data string too short");
        offset += size;
        return std::string_view(data.data() + offset - size, size);
    };
    const int below = argumentCount(L);
    while (layout.hasMore()) {
        const Field field = layout.next(offset);
        const std::string_view bytes = take(field.skipped + field.size).substr(field.skipped);
        if (!makeRoom(L, 2))
            luaL_error(L, "stack overflow (too many results)");
        switch (field.type) {
        case Type::Signed:
        case Type::Unsigned:
        case Type::Float:
            push(L, numberFrom(field, readBits(L, layout, field, bytes.data())));
            break;
        case Type::FixedString: push(L, makeString(L, bytes)); break;
        case Type::CountedString:
            push(L, makeString(L, take(readBits(L, layout, field, bytes.data()))));
            break;
        case Type::TerminatedString: {
            const size_t end = data.find('\0', offset);
            luaL_argcheck(L, end != std::string_view::npos, 2, "unfinished string for format 'z'");
            push(L, makeString(L, take(end - offset)));
            ++offset;
            break;
        }
        case Type::Padding:
        case Type::Setting: break;
        }
    }
    push(L, numberOf(static_cast<int64_t>(offset) + 1));
    return argumentCount(L) - below;
}

} // namespace kalua::vm::lib
