// The code generator alone, for those who have a language of their own: build a function, compile
// it, and call it through an ordinary pointer. docs/backend.md is the guide, and docs/ir.md says
// exactly what each operation does.
//
// Objects share nothing, so different threads may work on different ones.
#pragma once

#include "kalua/CodeMap.h"
#include "kalua/LoweringStats.h"
#include "kalua/Target.h"

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace kalua::ir {

/// What everything here throws, memory running out aside. Invalid IR is named in the message.
class Error : public std::runtime_error {
public:
    using runtime_error::runtime_error;
};

/// A pointer is an I64. Integers have no sign; the operations that need one say which.
enum class Type : uint8_t { Void, I32, I64, F32, F64, V128 };

/// How a vector operation reads a V128.
enum class Lanes : uint8_t { F32x4, F64x2, I32x4 };

enum class Unary : uint8_t {
    // Integers, floats and float lanes.
    Neg,
    // Integers.
    Not,
    CountLeadingZeros,
    CountTrailingZeros,
    PopCount,
    ByteSwap,
    SignExtend8,
    SignExtend16,
    // Floats and float lanes.
    Abs,
    Sqrt,
    Floor,
    Ceil,
    // Floats.
    Trunc,
};

enum class Binary : uint8_t {
    // Integers, floats and all lanes.
    Add,
    Sub,
    Mul,
    // Signed integers, floats and float lanes. Division by zero does not trap.
    Div,
    // Integers and all lanes.
    And,
    Or,
    Xor,
    // Integers. The count of a shift may have either width.
    Rem,
    DivUnsigned,
    RemUnsigned,
    MulHigh,
    MulHighUnsigned,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    RotateRight,
    // Floats and float lanes.
    Min,
    Max,
    // Floats.
    CopySign,
};

enum class Conversion : uint8_t {
    SignExtend,   ///< I32 to I64.
    ZeroExtend,   ///< I32 to I64.
    Truncate,     ///< I64 to I32.
    IntToFloat,   ///< From a signed integer.
    FloatToInt,   ///< Towards zero; NaN, or out of range, gives the smallest integer.
    FloatConvert, ///< F32 to F64, or back.
    Bitcast,      ///< The same bits as another type of the same size.
};

enum class Condition : uint8_t {
    // Signed integers and floats. With a NaN, only NotEqual holds.
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    // Unsigned integers.
    Below,
    BelowEqual,
    Above,
    AboveEqual,
    // Floats: neither is a NaN; one is.
    Ordered,
    Unordered,
};

/// The width of a load or store. The narrow ones load and store an I32.
enum class Access : uint8_t { Full, U8, S8, U16, S16 };

// Handles mean something only to the Builder that gave them.

struct Value {
    uint32_t id = UINT32_MAX;
};
struct Block {
    uint32_t id = UINT32_MAX;
};
struct Variable {
    uint32_t id = UINT32_MAX;
};

/// The memory at base + index * stride + offset, with any alignment.
struct Memory {
    Value base;
    /// Optional. An I32 index is unsigned.
    Value index{};
    /// 1, 2, 4 or 8.
    uint8_t stride = 1;
    int32_t offset = 0;
    Access access = Access::Full;
    /// 0 to 31. Giving two accesses different classes promises that they never overlap.
    uint8_t aliasClass = 0;
    /// The access happens exactly as often as written.
    bool isVolatile = false;
};

/// Called when a guard fails, with the guard's id and the bits of its values (two words for a
/// V128). The function then returns what the handler gives, as the bits of its result. Neither a
/// handler nor a called function may throw through generated code.
using ExitHandler = uint64_t (*)(void* data, uint32_t id, const uint64_t* values, uint32_t count);

struct Options {
    /// Code for another machine can be listed and measured, but not called.
    Target target = kHostTarget;
    Cpu cpu = Cpu::Native;

    bool optimize = true;
    /// Names from `passNames()`.
    std::vector<std::string> disabledPasses{};

    /// Needed by a function that has guards.
    ExitHandler exitHandler = nullptr;
    void* exitData = nullptr;

    /// For testing: verify the IR after each pass, and prove the register allocation right.
    bool verify = false;
    /// For testing: allocate from a handful of registers.
    bool stressRegisters = false;

    /// Fill `FunctionStats::passes`.
    bool recordPasses = false;
    bool listIr = false;
    bool listPasses = false;
    bool listAssembly = false;
    /// Fill `Code::map`.
    bool mapCode = false;
};

/// The passes that may be switched off.
std::vector<std::string_view> passNames();

/// Owns a compiled function. The code is freed with the last copy.
class Code {
public:
    /// For instance `code.entry<double(const double*, int64_t)>()`. Throws if the code is for
    /// another machine.
    template <class Signature>
    Signature* entry() const {
        return reinterpret_cast<Signature*>(address());
    }
    uintptr_t address() const;

    /// Calls with the bits of up to 64 arguments, and gives the bits of the result.
    uint64_t call(std::span<const uint64_t> arguments) const;

    /// Of this one compilation; `functions` has its row.
    const LoweringStats& stats() const;
    std::map<std::string, uint64_t> counters() const;
    /// The machine instructions, without the constants that follow them.
    std::span<const uint8_t> instructions() const;

    /// Each is empty unless the options asked for it. The IR is listed after optimization, and
    /// after each pass.
    const std::string& irListing() const;
    const std::string& passListing() const;
    const std::string& assemblyListing() const;
    /// The same as data.
    const CodeMap& map() const;

private:
    friend class Function;
    struct Body;
    explicit Code(std::shared_ptr<const Body> body);

    std::shared_ptr<const Body> body_;
};

/// A valid function. It never changes, so it can be compiled many times, and copies are cheap.
class Function {
public:
    /// Reads textual IR. An error begins with `LINE:COLUMN: `.
    static Function parse(std::string_view text);
    /// The text that `parse` reads back.
    std::string print() const;

    const std::string& name() const;
    std::vector<Type> parameters() const;
    Type result() const;

    /// The function as the passes leave it.
    Function optimized(const Options& options = {}) const;
    Code compile(const Options& options = {}) const;
    /// As `Code::call`, with the reference interpreter. Its memory accesses and calls are real.
    uint64_t interpret(std::span<const uint64_t> arguments, const Options& options = {}) const;

private:
    friend class Builder;
    struct Body;
    explicit Function(std::shared_ptr<const Body> body);

    std::shared_ptr<const Body> body_;
};

/// Builds one function that follows the platform's C ABI. Instructions go to the end of the current
/// block, which at first is the entry. A Value can be used wherever every path has computed it;
/// whatever changes, or comes from more than one place, goes in a Variable.
class Builder {
public:
    /// There may be any number of parameters. Neither they nor the result can be a V128.
    Builder(std::string name, const std::vector<Type>& parameters, Type result);
    Builder(Builder&& other) noexcept;
    Builder& operator=(Builder&& other) noexcept;
    ~Builder();

    /// Puts the variables in SSA form and verifies the function. It leaves the builder empty.
    Function finish();

    Block newBlock();
    /// One that rarely runs. It is placed out of line, and has the last claim on registers.
    Block newColdBlock();
    void setBlock(Block block);
    Block currentBlock() const;
    /// Whether the current block has had its jump, branch or return.
    bool isTerminated() const;
    /// The source line of what follows, for listings, errors and spill reports.
    void setLine(uint32_t line);

    /// A variable is zero until it is set. The name appears in listings and spill reports.
    Variable variable(Type type, std::string_view name = {});
    /// Declares a variable and sets it here.
    Variable variable(Value initial, std::string_view name = {});
    Value get(Variable variable);
    void set(Variable variable, Value value);

    Type typeOf(Value value) const;
    Value parameter(uint32_t index) const;
    Value i32(int32_t value);
    Value i64(int64_t value);
    Value f32(float value);
    Value f64(double value);
    /// The address of data or of a function. Unlike a number's, its bits never affect statistics.
    template <class T>
    Value pointer(T* target) {
        return address(reinterpret_cast<uintptr_t>(target));
    }
    Value address(uintptr_t bits);
    /// The address of the function being built, for recursion.
    Value self();
    /// The address of new, uninitialized space in the function's frame, aligned to 8 bytes.
    Value stackSpace(uint32_t bytes);

    /// The operands' type picks the integer or the float operation.
    Value unary(Unary operation, Value a);
    Value binary(Binary operation, Value a, Value b);
    Value add(Value a, Value b) { return binary(Binary::Add, a, b); }
    Value sub(Value a, Value b) { return binary(Binary::Sub, a, b); }
    Value mul(Value a, Value b) { return binary(Binary::Mul, a, b); }
    Value div(Value a, Value b) { return binary(Binary::Div, a, b); }
    Value convert(Conversion conversion, Type result, Value a);
    /// An I32 that is 1 or 0.
    Value compare(Condition condition, Value a, Value b);
    /// Here and below, a condition is an I32 that is true unless it is 0.
    Value select(Value condition, Value ifTrue, Value ifFalse);

    Value unary(Unary operation, Lanes lanes, Value a);
    Value binary(Binary operation, Lanes lanes, Value a, Value b);
    Value splat(Lanes lanes, Value scalar);
    Value extractLane(Lanes lanes, Value vector, uint32_t lane);
    Value insertLane(Lanes lanes, Value vector, uint32_t lane, Value scalar);
    /// The arguments say which 32-bit lane of `vector` goes to each lane of the result.
    Value shuffle(Value vector, uint32_t first, uint32_t second, uint32_t third, uint32_t fourth);

    Value load(Type type, const Memory& memory);
    void store(const Memory& memory, Value value);

    /// Calls a C function that is not variadic, with any number of arguments.
    Value call(Type result, Value target, const std::vector<Value>& arguments);
    /// The callee depends on its arguments alone and has no effect, so calls may be merged, moved
    /// and dropped.
    Value callPure(Type result, Value target, const std::vector<Value>& arguments);

    /// Unless the condition is true, leaves through the exit handler, which gets `id` and `values`.
    void guard(Value condition, uint32_t id, const std::vector<Value>& values = {});
    /// An Add, Sub or Mul of I32s that leaves like a guard on signed overflow.
    Value checked(Binary operation, Value a, Value b, uint32_t id,
                  const std::vector<Value>& values = {});

    // Each block that can be reached ends with one of these.

    void jump(Block target);
    void branch(Value condition, Block ifTrue, Block ifFalse);
    void ret();
    void ret(Value value);
    /// Traps.
    void unreachable();

private:
    struct State;
    State& state() const;

    std::unique_ptr<State> state_;
};

} // namespace kalua::ir

#pragma GCC visibility pop
