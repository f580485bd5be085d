// What the backend alone hands to GDB and to `perf`.
#include "kalua/Backend.h"
#include "support/GdbList.h"
#include "support/JitDump.h"

#include <atomic>
#include <fstream>
#include <thread>

#include <elf.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace kalua::ir;
using namespace kalua::test;

// This program stands for a host with another JIT, whose definitions take the place of Kalua's.
namespace kalua::test {

GdbEntry othersEntry{nullptr, nullptr, "other", 5};
std::array<int, 3> actionsSeen{};

extern "C" {
GdbList __jit_debug_descriptor{1, 0, nullptr, &othersEntry};

void __jit_debug_register_code() {
    ++actionsSeen.at(__jit_debug_descriptor.action);
}
}

} // namespace kalua::test

namespace {

const Options kForGdb{.describeToGdb = true, .sourceFile = "sums.lang"};
const Options kForPerf{.describeToPerf = true, .sourceFile = "sums.lang"};

/// Function N squares its argument, on line N + 10.
ModuleCode compileSquares(const std::vector<std::string>& names, const Options& options) {
    Module module;
    for (const std::string& name : names)
        module.declare(name, {{Type::I64}, {Type::I64}});
    return module.compile(options, [](Symbol function, Builder& b) {
        b.setLine(function.id + 10);
        b.ret(b.mul(b.parameter(0), b.parameter(0)));
    });
}

struct ElfFile {
    explicit ElfFile(std::string_view object) {
        const auto header = Reader{object}.next<Elf64_Ehdr>();
        CHECK(object.starts_with(ELFMAG));
        CHECK(header.e_machine == kElfMachine);
        Reader table{object.substr(header.e_shoff)};
        std::vector<Elf64_Shdr> all(header.e_shnum);
        for (Elf64_Shdr& section : all)
            section = table.next<Elf64_Shdr>();
        const auto text = [&](size_t strings, size_t offset) {
            return Reader{object.substr(all.at(strings).sh_offset + offset)}.text();
        };
        for (const Elf64_Shdr& section : all) {
            if (section.sh_type == SHT_NOBITS)
                continue;
            Reader content{Reader{object.substr(section.sh_offset)}.bytes(section.sh_size)};
            sections[text(header.e_shstrndx, section.sh_name)] = content.rest;
            while (section.sh_type == SHT_SYMTAB && !content.rest.empty()) {
                const auto symbol = content.next<Elf64_Sym>();
                symbols[text(section.sh_link, symbol.st_name)] = symbol;
            }
        }
    }

    std::map<std::string, std::string> sections;
    std::map<std::string, Elf64_Sym> symbols;
};

/// Runs `body` in a child, which must give true.
template <class Body>
pid_t runChild(Body body) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(body() ? 0 : 1);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0 ? child : -1;
}

} // namespace

TEST_CASE("GDB has an object for as long as its code lives") {
    const std::array<int, 3> before = actionsSeen;
    compileSquares({"unseen"}, {});
    CHECK(actionsSeen == before);

    std::optional<Code> second = compileSquares({"first", std::string("a\0b é", 6)}, kForGdb)[{1}];
    std::optional<Code> alone =
        Function::parse("function \"alone\"() -> void {\nb0:\n  return\n}\n").compile(kForGdb);
    REQUIRE(objectsForGdb().size() == 3);
    CHECK(ElfFile(objectsForGdb()[0]).symbols.at("alone").st_value == alone->address());

    const ElfFile file(objectsForGdb()[1]);
    const uint64_t address = second->address();
    CHECK(file.symbols.at("a\\x00b é").st_value == address);
    CHECK(file.symbols.at("a\\x00b é").st_size == second->instructions().size());
    CHECK_THAT(file.sections.at(".debug_line"), Catch::Contains("sums.lang"));
    for (const char* section : {".eh_frame", ".debug_info", ".debug_line"})
        CHECK_THAT(file.sections.at(section),
                   Catch::Contains({reinterpret_cast<const char*>(&address), sizeof address}));

    second.reset();
    CHECK(objectsForGdb().size() == 2);
    alone.reset();
    CHECK(objectsForGdb() == std::vector<std::string_view>{"other"});
    CHECK(othersEntry.previous == nullptr);
    CHECK(actionsSeen == std::array{before[0], before[1] + 2, before[2] + 2});
}

TEST_CASE("Threads and forks share GDB's list") {
    const std::array<int, 3> before = actionsSeen;
    std::atomic<int> made = 0;
    {
        const auto churn = [&](const std::stop_token& token) {
            for (; !token.stop_requested() || made < 200; ++made)
                compileSquares({"brief"}, kForGdb);
        };
        const std::jthread first(churn);
        const std::jthread second(churn);
        for (int round = 0; round < 20; ++round)
            CHECK(runChild([] {
                      const size_t inherited = objectsForGdb().size();
                      const ModuleCode code = compileSquares({"child"}, kForGdb);
                      return objectsForGdb().size() == inherited + 1;
                  }) > 0);
    }
    CHECK(objectsForGdb() == std::vector<std::string_view>{"other"});
    CHECK(actionsSeen == std::array{before[0], before[1] + made, before[2] + made});
}

TEST_CASE("Each side of a fork has its own files for perf") {
    std::string folder = std::filesystem::temp_directory_path() / "kalua-test-XXXXXX";
    REQUIRE(mkdtemp(folder.data()) != nullptr);
    const pid_t parent = runChild([&] {
        setenv("TMPDIR", folder.c_str(), 1);
        std::ofstream others("/tmp/perf-" + std::to_string(getpid()) + ".map");
        others << "1000 10 another JIT's" << std::endl;
        const ModuleCode code = compileSquares({"first", "second"}, kForPerf);
        const std::span<const uint8_t> bytes = code[{1}].instructions();
        std::ofstream(folder + "/notes")
            << runChild([] { return compileSquares({"third"}, kForPerf).bytes() != 0; }) << ' '
            << std::string(bytes.begin(), bytes.end());
        return code[{1}].entry<int64_t(int64_t)>()(7) == 49;
    });
    REQUIRE(parent > 0);
    std::ifstream notes(folder + "/notes");
    pid_t child = -1;
    (notes >> child).ignore();

    const PerfFiles parents(folder, parent);
    CHECK(parents.functions.size() == 2);
    CHECK(parents.functions.at("second").lines == std::set<std::string>{"sums.lang:11"});
    CHECK(parents.functions.at("second").code == (std::ostringstream() << notes.rdbuf()).str());
    CHECK_THAT(parents.map, Catch::StartsWith("1000 10 another JIT's\n"));
    const PerfFiles childs(folder, child);
    CHECK(childs.functions.size() == 1);
    CHECK_THAT(childs.map, Catch::StartsWith(parents.map) && Catch::EndsWith(" third\n"));
    std::filesystem::remove_all(folder);
}
