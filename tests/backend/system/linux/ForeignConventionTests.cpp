// Another system's convention for this processor, against callers and callees in assembly.
#include "Compile.h"
#include "ir/Builder.h"
#include "runtime/SharedCodeHeap.h"
#include "system/ShadowStack.h"

#include <catch2/catch.hpp>

#include <cstring>
#include <fstream>
#include <sstream>

using namespace kalua::backend;

/// What `foreignCallee` found: the general registers of arguments, the vector ones, and the stack.
extern "C" {
std::array<uint64_t, 8> seenGenerals, seenVectors, seenStack;
/// Calls with the registers and the stack as those three have them, and gives the result.
uint64_t foreignCaller(const void* function);
void foreignCallee();
}

#ifdef __aarch64__

asm(R"(
    .pushsection .text
    .macro address reg, name
    adrp \reg, \name
    add \reg, \reg, :lo12:\name
    .endm
    .macro each op, name, r
    address x9, \name
    \op \r\()0, \r\()1, [x9]
    \op \r\()2, \r\()3, [x9, 16]
    \op \r\()4, \r\()5, [x9, 32]
    \op \r\()6, \r\()7, [x9, 48]
    .endm
    .macro copy from, to
    ldp q16, q17, [\from]
    ldp q18, q19, [\from, 32]
    stp q16, q17, [\to]
    stp q18, q19, [\to, 32]
    .endm
    .balign 4
    .global foreignCaller, foreignCallee
foreignCaller:
    stp x29, x30, [sp, -16]!
    sub sp, sp, 64
    mov x10, x0
    address x9, seenStack
    copy x9, sp
    each ldp, seenGenerals, x
    each ldp, seenVectors, d
    mov x18, 18
    blr x10
    cmp x18, 18
    csel x0, x0, xzr, eq
    add sp, sp, 64
    ldp x29, x30, [sp], 16
    ret
foreignCallee:
    each stp, seenGenerals, x
    each stp, seenVectors, d
    address x9, seenStack
    copy sp, x9
    ret
    .popsection
)");

namespace {

constexpr Target kForeign = Target::A64Apple;

std::vector<Type> parameterTypes() {
    std::vector<Type> types(8, Type::I64);
    types.insert(types.end(), 8, Type::F64);
    types.insert(types.end(), {Type::I32, Type::F32, Type::I32, Type::I64, Type::F32, Type::F64,
                               Type::I32, Type::I32});
    return types;
}

/// On the stack, each takes its own size at a multiple of that.
uint8_t* placeOf(size_t index, Type /*type*/) {
    constexpr std::array<size_t, 8> kOffsets = {0, 4, 8, 16, 24, 32, 40, 44};
    if (index < 16)
        return reinterpret_cast<uint8_t*>(&(index < 8 ? seenGenerals : seenVectors)[index % 8]);
    return reinterpret_cast<uint8_t*>(seenStack.data()) + kOffsets.at(index - 16);
}

} // namespace

#else

// The caller gives 0 if rsi, rdi or any of xmm6 to xmm15 has changed. The callee fills its home.
asm(R"(
    .pushsection .text
    .global foreignCaller, foreignCallee
foreignCaller:
    sub $104, %rsp
    mov %rdi, %r10
    .irp n, 0,1,2,3
    movups seenStack+16*\n(%rip), %xmm4
    movups %xmm4, 32+16*\n(%rsp)
    movq seenVectors+8*\n(%rip), %xmm\n
    .endr
    mov seenGenerals(%rip), %rcx
    mov seenGenerals+8(%rip), %rdx
    mov seenGenerals+16(%rip), %r8
    mov seenGenerals+24(%rip), %r9
    .irp n, 6,7,8,9,10,11,12,13,14,15
    pcmpeqd %xmm\n, %xmm\n
    .endr
    mov $0xffff, %esi
    mov $0xffff, %edi
    call *%r10
    .irp n, 7,8,9,10,11,12,13,14,15
    pand %xmm\n, %xmm6
    .endr
    pcmpeqd %xmm7, %xmm7
    pcmpeqd %xmm7, %xmm6
    pmovmskb %xmm6, %ecx
    xor %rcx, %rsi
    xor %rcx, %rdi
    xor %ecx, %ecx
    or %rsi, %rdi
    cmovnz %rcx, %rax
    add $104, %rsp
    ret
foreignCallee:
    .irp n, 0,1,2,3
    movups 40+16*\n(%rsp), %xmm4
    movups %xmm4, seenStack+16*\n(%rip)
    movq %xmm\n, seenVectors+8*\n(%rip)
    movq $-1, 8+8*\n(%rsp)
    .endr
    mov %rcx, seenGenerals(%rip)
    mov %rdx, seenGenerals+8(%rip)
    mov %r8, seenGenerals+16(%rip)
    mov %r9, seenGenerals+24(%rip)
    ret
    .popsection
)");

namespace {

constexpr Target kForeign = Target::X64Ms;

std::vector<Type> parameterTypes() {
    return {Type::F64, Type::I32, Type::F32, Type::I64, Type::I32, Type::F32,
            Type::F64, Type::I64, Type::F64, Type::F64, Type::F32, Type::I64};
}

uint8_t* placeOf(size_t index, Type type) {
    uint64_t& word = index >= 4        ? seenStack.at(index - 4)
                     : isInteger(type) ? seenGenerals[index]
                                       : seenVectors[index];
    return reinterpret_cast<uint8_t*>(&word);
}

} // namespace

#endif

namespace {

uint64_t bitsFor(size_t index, Type type) {
    const uint64_t bits = 0x3ff1'2345'3f80'0001 * (2 * index + 1);
    return byteSize(type) == 4 ? static_cast<uint32_t>(bits) : bits;
}

uint64_t fold(uint64_t sum, uint64_t bits) {
    return sum * 31 + bits;
}

Type integerFor(Type type) {
    return byteSize(type) == 4 ? Type::I32 : Type::I64;
}

Value cast(Builder& b, Value value, Type from, Type to) {
    return from == to ? value : b.unary(Op::Bitcast, to, value);
}

/// Passes the complements of its parameters to `foreignCallee`, and folds the parameters after
/// that.
void buildRelay(Function& function) {
    Builder b(function);
    const std::vector<Type> types(function.parameters.begin(), function.parameters.end());
    std::vector<Value> complements;
    for (uint32_t index = 0; index < types.size(); ++index) {
        const Type integer = integerFor(types[index]);
        const Value bits = cast(b, b.parameter(index), types[index], integer);
        complements.push_back(cast(b, b.unary(Op::Not, integer, bits), integer, types[index]));
    }
    b.callC(Type::Void, b.address(&foreignCallee), complements, kAllAliases);
    Value sum = b.constant(Type::I64, 0);
    for (uint32_t index = 0; index < types.size(); ++index) {
        const Type integer = integerFor(types[index]);
        const Value bits = cast(b, b.parameter(index), types[index], integer);
        sum = b.binary(Op::Add, Type::I64,
                       b.binary(Op::Mul, Type::I64, sum, b.constant(Type::I64, 31)),
                       integer == Type::I32 ? b.unary(Op::ZeroExtend, Type::I64, bits) : bits);
    }
    b.ret(sum);
}

} // namespace

TEST_CASE("code for another system's convention is called and calls as that system would") {
    CompileOptions options = GENERATE(CompileOptions(), CompileOptions{.fewRegisters = true},
                                      CompileOptions{.optimize = false, .scansLinearly = true});
    options.target = kForeign;
    options.cpu = Cpu::Baseline;
    options.verify = true;
    const std::vector<Type> types = parameterTypes();
    Function function("relay", Convention::C, types, Type::I64);
    buildRelay(function);
    const CompileResult result = compile(function, options);
    REQUIRE(result.stats.skipped.empty());
    std::string error;
    const InstalledCode code = installShared(result.code, error);
    REQUIRE(code);

    // What no argument fills is noise.
    for (auto* words : {&seenGenerals, &seenVectors, &seenStack})
        words->fill(0xdead'beef'dead'beef);
    uint64_t expected = 0;
    for (size_t index = 0; index < types.size(); ++index) {
        const uint64_t bits = bitsFor(index, types[index]);
        std::memcpy(placeOf(index, types[index]), &bits, byteSize(types[index]));
        expected = fold(expected, bits);
    }
    CHECK(foreignCaller(code.start()) == expected);
    for (size_t index = 0; index < types.size(); ++index) {
        CAPTURE(index);
        const uint64_t complement = ~bitsFor(index, types[index]);
        CHECK(std::memcmp(placeOf(index, types[index]), &complement, byteSize(types[index])) == 0);
    }
}

TEST_CASE("a shadow stack is found only if the kernel says that there is one") {
    std::ostringstream status;
    status << std::ifstream("/proc/thread-self/status").rdbuf();
    CHECK(system::hasShadowStack() ==
          (status.str().find("x86_Thread_features:\tshstk") != std::string::npos));
}
