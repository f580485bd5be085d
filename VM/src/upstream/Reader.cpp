#include "upstream/Reader.h"

#include <cstring>

namespace kalua::vm::upstream {
namespace {

static_assert(std::endian::native == std::endian::little);

// The versions that added these parts.
constexpr int kHasTypes = 4;
constexpr int kHasSizes = 12;
constexpr int kNewestTypes = 3;
/// Source may have 1 GB.
constexpr uint32_t kLastLine = 1 << 30;

class Bytes {
public:
    explicit Bytes(std::string_view rest) : rest_(rest) {}

    [[nodiscard]] bool isEmpty() const { return rest_.empty(); }

    std::string_view take(size_t size) {
        expect(size);
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }
    template <typename T>
    T fixed() {
        T value;
        std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
        return value;
    }
    uint8_t byte() { return fixed<uint8_t>(); }

    /// Seven bits a byte, the lowest first.
    template <typename T = uint32_t>
    T number() {
        T value = 0;
        for (size_t shift = 0; shift < sizeof(T) * 8; shift += 7) {
            const uint8_t next = byte();
            value |= static_cast<T>(next & 0x7F) << shift;
            if (next < 0x80)
                return value;
        }
        refuseAsMalformed("a number is too long");
    }
    /// Of items that each take at least `itemSize` bytes.
    uint32_t count(size_t itemSize = 1) {
        const uint32_t items = number();
        expect(items * itemSize);
        return items;
    }
    Bytes part() { return Bytes(take(number())); }

private:
    void expect(size_t size) const {
        if (size > rest_.size())
            throw Refusal{"bytecode is truncated"};
    }

    std::string_view rest_;
};

TypeHint hintFor(uint8_t tag) {
    switch (TypeTag{tag}) {
    case TypeTag::Boolean: return TypeHint::Boolean;
    case TypeTag::Number: return TypeHint::Number;
    case TypeTag::String: return TypeHint::String;
    case TypeTag::Table: return TypeHint::Table;
    case TypeTag::Function: return TypeHint::Function;
    case TypeTag::Vector: return TypeHint::Vector;
    case TypeTag::Buffer: return TypeHint::Buffer;
    case TypeTag::Integer: return TypeHint::Integer;
    default: return TypeHint::Any;
    }
}

void checkVersion(int version) {
    if (version >= kOldestVersion && version <= kNewestVersion && !isExperimental(version))
        return;
    const std::string named = "bytecode version " + std::to_string(version);
    const char* const known = "; Kalua loads versions 3 to 9, and 14";
    if (isExperimental(version))
        throw Refusal{named + " is experimental" + known};
    throw Refusal{
        named + (version < kOldestVersion ? " is too old" : " is too new, or this is no bytecode") +
        known};
}

class Reader {
public:
    Chunk read(Bytes in) {
        version_ = in.byte();
        checkVersion(version_);
        if (version_ >= kHasTypes) {
            typesVersion_ = in.byte();
            if (typesVersion_ < 1 || typesVersion_ > kNewestTypes)
                throw Refusal{"the types in this bytecode have version " +
                              std::to_string(typesVersion_) + "; Kalua reads versions 1 to 3"};
        }
        strings_.resize(in.count());
        for (std::string_view& text : strings_)
            text = in.take(in.number());
        // The names of the host's types, which hints do not tell apart.
        while (typesVersion_ == kNewestTypes && in.byte() != 0)
            string(in);

        for (uint32_t left = in.count(); left > 0; --left) {
            // A size lets us pass over what only upstream's own optimizer uses.
            Bytes own = version_ >= kHasSizes ? in.part() : in;
            Prototype function = readFunction(own);
            chunk_.functions.push_back(std::move(function));
            if (version_ < kHasSizes)
                in = own;
        }
        chunk_.main = functionIndex(in);
        return std::move(chunk_);
    }

private:
    std::string_view string(Bytes& in) const {
        const uint32_t number = in.number();
        require(number <= strings_.size(), "a string is missing");
        return number == 0 ? "" : strings_[number - 1];
    }

    uint32_t functionIndex(Bytes& in) const {
        const uint32_t index = in.number();
        require(index < chunk_.functions.size(), "a function is missing");
        return index;
    }

    Prototype readFunction(Bytes& in) {
        Prototype function;
        function.frameSize = in.byte();
        function.parameterCount = in.byte();
        function.upvalueCount = in.byte();
        function.isVararg = in.byte() != 0;
        function.parameterHints.resize(function.parameterCount);
        if (version_ >= kHasTypes) {
            function.flags = in.byte();
            readHints(in.part(), function);
        }
        function.code.resize(in.count(sizeof(Word)));
        for (Word& word : function.code)
            word = in.fixed<Word>();
        require(!function.code.empty(), "a function has no code");
        function.constants.resize(in.count());
        for (Constant& constant : function.constants)
            constant = readConstant(in);
        function.children.resize(in.count());
        for (uint32_t& child : function.children)
            child = functionIndex(in);
        function.line = static_cast<int32_t>(in.number());
        function.name = string(in);
        if (in.byte() != 0)
            readLines(in, function);
        if (in.byte() != 0)
            readNames(in, function);
        return function;
    }

    /// Only those of parameters: the others do not say at which instruction they start to hold.
    void readHints(Bytes in, Prototype& function) const {
        if (!in.isEmpty() && typesVersion_ > 1) {
            const uint32_t signatureSize = in.number();
            in.number();
            in.number();
            in = Bytes(in.take(signatureSize));
        }
        if (in.isEmpty())
            return;
        in.take(2);
        for (TypeHint& hint : function.parameterHints)
            hint = hintFor(in.byte());
    }

    template <typename Lane>
    static bytecode::Vector readVector(Bytes& in) {
        const auto lanes = in.fixed<std::array<Lane, 4>>();
        bytecode::Vector vector{};
        for (size_t lane = 0; lane < vector.size(); ++lane)
            vector[lane] = static_cast<float>(lanes[lane]);
        return vector;
    }

    static Template readTemplate(Bytes& in, bool hasValues) {
        Template fields(in.count());
        for (TemplateField& field : fields) {
            field.key = in.number();
            if (const int32_t value = hasValues ? in.fixed<int32_t>() : -1; value >= 0)
                field.value = value;
        }
        return fields;
    }

    Constant readConstant(Bytes& in) const {
        switch (ConstantKind{in.byte()}) {
        case ConstantKind::Nil: return {};
        case ConstantKind::Boolean: return in.byte() != 0;
        case ConstantKind::Number: return in.fixed<double>();
        case ConstantKind::String: return string(in);
        case ConstantKind::Import: in.fixed<uint32_t>(); return ImportedValue{};
        case ConstantKind::Table: return readTemplate(in, false);
        case ConstantKind::FilledTable: return readTemplate(in, true);
        case ConstantKind::Closure: return SharedFunction{functionIndex(in)};
        case ConstantKind::Vector: return readVector<float>(in);
        case ConstantKind::DoubleVector: return readVector<double>(in);
        case ConstantKind::Integer: {
            const bool isNegative = in.byte() != 0;
            const auto magnitude = in.number<uint64_t>();
            return static_cast<int64_t>(isNegative ? 0 - magnitude : magnitude);
        }
        case ConstantKind::ClassShape: throw Refusal{"bytecode uses classes, which Kalua lacks"};
        }
        refuseAsMalformed("a constant is of no known kind");
    }

    /// A word's line is that of its block of words plus a byte. Both are stored as differences.
    void readLines(Bytes& in, Prototype& function) {
        const int blockBits = in.byte();
        require(blockBits < 32, "its lines are in blocks that are too large");
        const std::string_view steps = in.take(function.code.size());
        uint32_t blockLine = 0;
        uint8_t offset = 0;
        for (size_t at = 0; at < steps.size(); ++at) {
            if (at % (size_t{1} << blockBits) == 0)
                blockLine += in.fixed<uint32_t>();
            offset += static_cast<uint8_t>(steps[at]);
            require(blockLine + offset <= kLastLine, "a line is out of range");
            function.lines.push_back(static_cast<int32_t>(blockLine + offset));
        }
        chunk_.debugLevel = std::max<uint8_t>(chunk_.debugLevel, 1);
    }

    void readNames(Bytes& in, Prototype& function) {
        function.variables.resize(in.count(4));
        for (Variable& variable : function.variables)
            variable = {string(in), in.number(), in.number(), in.byte()};
        function.upvalueNames.resize(in.count());
        for (std::string_view& name : function.upvalueNames)
            name = string(in);
        chunk_.debugLevel = 2;
    }

    int version_ = 0;
    int typesVersion_ = 0;
    std::vector<std::string_view> strings_;
    Chunk chunk_;
};

} // namespace

void refuseAsMalformed(std::string_view what) {
    throw Refusal{std::string("bytecode is malformed: ").append(what)};
}

Chunk readChunk(std::string_view bytes) {
    return Reader().read(Bytes(bytes));
}

} // namespace kalua::vm::upstream
