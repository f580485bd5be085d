// unwound_ir COUNT [FIRST_SEED]
//
// Stops random programs, and the stubs, at each instruction the first time that it runs, and has
// the system's unwinder walk out of them. It must always come to the same caller, with the stack
// pointer and the callee-saved registers that it had at the first instruction.
#include "Expressions.h"
#include "Programs.h"

#include <capstone/capstone.h>

#include <csignal>
#include <cstring>
#include <iostream>

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

namespace kalua::backend::test {
namespace {

// The columns are DWARF's.
#ifdef __aarch64__
constexpr std::array<uint8_t, 4> kBreakpoint = {0x00, 0x00, 0x20, 0xd4};
constexpr std::array kKeptColumns = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                                     29, 72, 73, 74, 75, 76, 77, 78, 79};

/// Makes the thread go on at the breakpoint, and gives its address.
uint8_t* rewind(ucontext_t& context) {
    return reinterpret_cast<uint8_t*>(context.uc_mcontext.pc);
}
#else
constexpr std::array<uint8_t, 1> kBreakpoint = {0xcc};
constexpr std::array kKeptColumns = {3, 6, 12, 13, 14, 15};

uint8_t* rewind(ucontext_t& context) {
    return reinterpret_cast<uint8_t*>(--context.uc_mcontext.gregs[REG_RIP]);
}
#endif

/// Installed code with a breakpoint on each instruction, for as long as this lives.
class Breakpoints {
public:
    Breakpoints(const InstalledCode& code, std::span<const Frames> functions)
        : start_(const_cast<uint8_t*>(code.start())), original_(start_, start_ + code.size()) {
        protect(PROT_READ | PROT_WRITE | PROT_EXEC);
        csh handle = 0;
        cs_open(isX64(kHostTarget) ? CS_ARCH_X86 : CS_ARCH_ARM64,
                isX64(kHostTarget) ? CS_MODE_64 : CS_MODE_ARM, &handle);
        cs_insn* instruction = cs_malloc(handle);
        for (const Frames& function : functions) {
            const uint8_t* next = &original_[function.start];
            size_t left = function.size;
            for (uint64_t offset = function.start; left != 0;) {
                write(start_ + offset, kBreakpoint);
                if (!isX64(kHostTarget))
                    offset += 4, left -= 4;
                else if (!cs_disasm_iter(handle, &next, &left, &offset, instruction))
                    throw std::runtime_error("the code does not disassemble");
            }
        }
        cs_free(instruction, 1);
        cs_close(&handle);
    }
    Breakpoints(const Breakpoints&) = delete;
    Breakpoints& operator=(const Breakpoints&) = delete;
    ~Breakpoints() { write(start_, original_); }

    size_t offsetOf(uintptr_t address) const {
        return address - reinterpret_cast<uintptr_t>(start_);
    }
    bool holds(uintptr_t address) const { return offsetOf(address) < original_.size(); }
    void remove(uint8_t* address) {
        write(address, std::span(original_).subspan(address - start_, kBreakpoint.size()));
    }

private:
    static void write(uint8_t* to, std::span<const uint8_t> bytes) {
        std::memcpy(to, bytes.data(), bytes.size());
        __builtin___clear_cache(reinterpret_cast<char*>(to),
                                reinterpret_cast<char*>(to + bytes.size()));
    }
    void protect(int rights) const {
        const size_t intoPage = reinterpret_cast<uintptr_t>(start_) % getpagesize();
        if (mprotect(start_ - intoPage, intoPage + original_.size(), rights) != 0)
            throw std::runtime_error("the code cannot be made writable");
    }

    uint8_t* start_;
    std::vector<uint8_t> original_;
};

struct Caller {
    uintptr_t address = 0;
    uintptr_t stack = 0;
    std::array<uintptr_t, kKeptColumns.size()> registers{};

    bool operator==(const Caller&) const = default;
};

struct Run {
    Breakpoints code;
    Breakpoints stubs;
    std::optional<Caller> expected{};
    uint64_t stops = 0;
    std::optional<uintptr_t> firstWrong{};

    bool holds(uintptr_t address) const { return code.holds(address) || stubs.holds(address); }
};
Run* current = nullptr;

Caller unwindOut() {
    struct Walk {
        bool isInside = false;
        Caller caller;
    } walk;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* data) {
            Walk& walk = *static_cast<Walk*>(data);
            // A return address may lie just past the code.
            int isExact = 0;
            const uintptr_t address = _Unwind_GetIPInfo(frame, &isExact);
            const bool isInside = current->holds(isExact != 0 ? address : address - 1);
            if (isInside || !walk.isInside) {
                walk.isInside = isInside;
                return _URC_NO_REASON;
            }
            walk.caller = {_Unwind_GetIP(frame), _Unwind_GetCFA(frame)};
            std::ranges::transform(kKeptColumns, walk.caller.registers.begin(),
                                   [&](int column) { return _Unwind_GetGR(frame, column); });
            return _URC_END_OF_STACK;
        },
        &walk);
    return walk.caller;
}

void atBreakpoint(int /*signal*/, siginfo_t* /*info*/, void* context) {
    uint8_t* place = rewind(*static_cast<ucontext_t*>(context));
    const auto address = reinterpret_cast<uintptr_t>(place);
    (current->code.holds(address) ? current->code : current->stubs).remove(place);
    const Caller caller = unwindOut();
    if (!current->expected)
        current->expected = caller;
    if ((caller.address == 0 || caller != current->expected) && !current->firstWrong)
        current->firstWrong = address;
    ++current->stops;
}

/// Gives the number of instructions that it stopped at.
uint64_t check(uint64_t seed) {
    CompileOptions options = sandboxOptions();
    options.optimize = seed % 3 == 0;
    options.scansLinearly = seed % 3 == 1;
    options.keepsFramePointer = seed % 4 == 0;
    const Program program = generateProgram(seed);
    const Executable executable = install(program, options);
    Random random{~seed};
    std::vector<uint64_t> arguments;
    for (const Type type : executable.parameters)
        arguments.push_back(arguments.empty() ? memoryAddress() : random.bits(type));

    const auto& [stubs, stubCode] = sandboxStubs();
    Run run{{executable.code, executable.linked.frames}, {stubCode, stubs.frames}};
    current = &run;
    const Observation seen = runNatively(executable, arguments, seed);
    current = nullptr;
    if (run.firstWrong) {
        const bool isStub = run.stubs.holds(*run.firstWrong);
        throw std::runtime_error(
            "unwinding fails at offset " +
            std::to_string((isStub ? run.stubs : run.code).offsetOf(*run.firstWrong)) +
            (isStub ? " of the stubs" : " of the code"));
    }
    if (seen != runInterpreted(generateProgram(seed), arguments, seed))
        throw std::runtime_error("native code and the interpreter differ");
    return run.stops;
}

int run(uint64_t count, uint64_t firstSeed) {
    struct sigaction action {};
    action.sa_sigaction = atBreakpoint;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGTRAP, &action, nullptr);
    uint64_t stops = 0;
    for (uint64_t seed = firstSeed; seed - firstSeed < count; ++seed) {
        try {
            stops += check(seed);
        } catch (const std::exception& error) {
            std::cout << "seed " << seed << ": " << error.what() << '\n';
            return 1;
        }
    }
    std::cout << "unwound from " << stops << " instructions of " << count << " programs\n";
    return stops > count ? 0 : 1;
}

} // namespace
} // namespace kalua::backend::test

int main(int argc, char** argv) {
    using namespace kalua::backend::test;
    return runOnSeeds(argc, argv, run);
}
