// `example_wasm`, as a user runs it.
#include "Project.h"

#include <cstdlib>

using namespace kalua::test;
using namespace std::string_literals;

namespace {

/// A folder whose main.wasm is made from text.
struct Assembled : Project {
    explicit Assembled(const std::string& text, const std::string& flags = "--debug-names") {
        write("main.wat", text);
        const std::string assemble = "cd '" + folder.string() + "' && " WAT2WASM " main.wat " +
                                     flags + " --enable-all -o main.wasm";
        REQUIRE(std::system(assemble.c_str()) == 0);
    }
};

constexpr int kTrapped = 134;

/// Prints its arguments with a 0 after each, and exits with their count.
const std::string kEcho = R"(
    (import "wasi_snapshot_preview1" "args_sizes_get" (func $sizes (param i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "args_get" (func $get (param i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (memory (export "memory") 1)
    (data (i32.const 16) "\00\01\00\00\00\00\00\00\20\00\00\00\04\00\00\00end\n")
    (func $echo (export "_start")
        (drop (call $sizes (i32.const 0) (i32.const 20)))
        (drop (call $get (i32.const 64) (i32.const 256)))
        (drop (call $write (i32.const 1) (i32.const 16) (i32.const 2) (i32.const 4)))
        (call $exit (i32.sub (i32.load (i32.const 0)) (i32.const 1)))
        unreachable))";

} // namespace

TEST_CASE("a program gets its arguments, prints, and chooses its exit status") {
    const Assembled project(kEcho);
    for (const std::string flags :
         {"", "--fast", "--no-optimize", "--threads=3", "--verify --stress-registers",
          "--disable-pass=folding,sinking"}) {
        const Outcome outcome = project.kalua(flags + " main.wasm one --fast");
        CHECK(outcome.output == "main.wasm\0one\0--fast\0end\n"s);
        CHECK(outcome.errors.empty());
        CHECK(outcome.status == 2);
    }
}

TEST_CASE("WASI answers a bad call with an error code") {
    const auto statusOf = [](const std::string& call) {
        const Assembled project(R"(
            (import "wasi_snapshot_preview1" "fd_write"
                (func $write (param i32 i32 i32 i32) (result i32)))
            (import "wasi_snapshot_preview1" "sched_yield" (func $yield (result i32)))
            (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
            (memory 1)
            (func (export "_start") (call $exit )" +
                                call + "))");
        return project.kalua("main.wasm").status;
    };
    CHECK(statusOf("(call $write (i32.const 3) (i32.const 0) (i32.const 1) (i32.const 0))") == 8);
    CHECK(statusOf("(call $write (i32.const 1) (i32.const -4) (i32.const 1) (i32.const 0))") == 21);
    CHECK(statusOf("(call $yield)") == 52);
}

TEST_CASE("a trap names its function, its offset and its cause") {
    // In each of these modules, the body of $culprit begins at 0x33.
    const auto [body, message] = GENERATE(table<std::string, std::string>({
        {"nop unreachable", "0x35: `unreachable` was reached"},
        {"(drop (i32.load (i32.const 65533)))", "0x38: memory access out of bounds"},
        {"(drop (i32.rem_u (i32.const 1) (i32.const 0)))", "0x38: division by zero"},
        {"(drop (i32.trunc_f32_u (f32.const -1)))", "0x39: integer overflow"},
        {"(call_indirect (i32.const 0))", "0x36: indirect call of null"},
        {"(table.fill 0 (i32.const 0) (ref.null func) (i32.const 2))",
         "0x3a: table access out of bounds"},
        {"(call $culprit) (call $culprit)", "0x33: stack overflow"},
    }));
    const Assembled project(
        "(memory 1) (table 1 funcref) (func (export \"_start\") (call $culprit))"
        "(func $culprit " +
        body + ")");
    for (const std::string flags : {"", "--fast"}) {
        CHECK(project.errorsOf(flags + " main.wasm", kTrapped) ==
              "main.wasm: trap in culprit, at " + message + "\n");
    }
}

TEST_CASE("a function without a name goes by its index") {
    const Assembled project("(func) (func (export \"_start\") unreachable)", "");
    CHECK_THAT(project.errorsOf("main.wasm", kTrapped), Contains("trap in function[1], at 0x"));
}

TEST_CASE("a malformed module is refused with the offset of its fault") {
    const std::string header = "\0asm\1\0\0\0"s;
    const auto [bytes, message] = GENERATE_COPY(table<std::string, std::string>({
        {"", "0x0: this is not a WebAssembly binary"},
        {"(module)", "0x0: this is not a WebAssembly binary"},
        {"\0asm\2\0\0\0"s, "0x4: the version is not 1"},
        {header + "\1\5\1", "0xb: the file, section or function ends too early"},
        {header + "\x20\0"s, "0x8: a section is unknown, repeated or out of order"},
        {header + "\1\x80\x80\x80\x80\x10", "0x8: a number has too many bits"},
        {header + "\1\4\1\x60\0\0\3\2\1\0\x0a\5\1\3\0\xf0\x0b"s,
         "0x17: the opcode 0xf0 is unknown"},
    }));
    const Project project;
    project.write("main.wasm", bytes);
    CHECK(project.errorsOf("main.wasm") == "main.wasm: malformed module, at " + message + "\n");
}

TEST_CASE("a module that is cut short is refused") {
    const Assembled project(kEcho, "");
    const std::string whole = project.read("main.wasm");
    for (size_t size = 5; size < whole.size(); size += 23) {
        project.write("part.wasm", whole.substr(0, size));
        CHECK_THAT(project.errorsOf("part.wasm"), StartsWith("part.wasm: malformed module, at 0x"));
    }
}

TEST_CASE("a module that is invalid, unsupported or no command gets a clear error") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"(func (drop (i32.eqz (f32.const 0))))",
         "invalid module, at 0x1c: expected i32, but found f32"},
        {"(func (br 1))", "invalid module, at 0x17: there is no label 1"},
        {"(func (drop (v128.const i64x2 0 0)))", "unsupported module, at 0x17: SIMD"},
        {"(memory 1 1 shared)", "unsupported module, at 0xb: threads"},
        {"(memory 1) (memory 1)", "unsupported module, at 0xd: multiple memories"},
        {"(import \"env\" \"f\" (func))",
         "unlinkable module, at 0x11: the import env.f is unknown"},
        {"(module)", "the module exports no `_start` without parameters and results"},
    }));
    const Assembled project(text, "--no-check");
    CHECK(project.errorsOf("main.wasm") == "main.wasm: " + message + "\n");
}

TEST_CASE("a missing file and a wrong option are reported") {
    const Project project;
    CHECK_THAT(project.errorsOf("absent.wasm"), StartsWith("absent.wasm: cannot read the file"));
    CHECK_THAT(project.errorsOf("--disable-pass=none absent.wasm", 2), Contains("--disable-pass"));
}

TEST_CASE("statistics, times and listings") {
    const Assembled project(kEcho);
    const std::string statistics = project.errorsOf("--codegen-stats main.wasm", 0);
    CHECK_THAT(statistics, Contains("asmSize") && Contains("all 6 functions\n"));
    CHECK_THAT(statistics, Catch::Matches(R"([^]*\n( +[1-9]\d*){3}( +\d+){2}  echo\n[^]*)"));
    CHECK_THAT(project.errorsOf("--time main.wasm", 0),
               Catch::Matches(R"(compile: [\d.]+ ms\nrun: [\d.]+ ms\n)"));
    CHECK(project.outputOf("--compile-only main.wasm").empty());

    CHECK_THAT(project.outputOf("--emit=ir --function=echo main.wasm"),
               Contains("function \"echo\"") && !Contains("function \"write\""));
    CHECK_THAT(project.outputOf("--emit=asm --function=write main.wasm"), Contains("ret"));
    CHECK_THAT(project.errorsOf("--emit=asm --function=absent main.wasm"),
               Contains("no function is named absent"));
}
