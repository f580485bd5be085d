// The listings of one compilation as data, for tools that show them side by side. This header
// stands alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace kalua {

/// Each row of IR and of assembly has a site, which leads to its bytecode and its line. Addresses
/// are numbered, so a map is the same in every run. A missing index is -1.
struct CodeMap {
    /// The bytecode of the function that was compiled, or of one that was inlined into it.
    struct Function {
        struct Instruction {
            int line = -1;
            std::string text;
        };

        std::string name;
        std::string source;
        int line = -1;
        std::vector<Instruction> bytecode;
    };

    /// An instruction of bytecode, within the calls that were inlined to reach it. The backend
    /// alone knows only the line.
    struct Site {
        int line = -1;
        int function = -1;
        int instruction = -1;
        /// The site of the call, if this one is inlined.
        int caller = -1;
    };

    struct Row {
        /// The last three are machine instructions that move a value to its slot, back from there,
        /// and back from its home.
        enum class Kind : uint8_t { Other, Label, State, Instruction, Spill, Reload, Restore };

        Kind kind = Kind::Other;
        /// The number that the block, frame state or instruction keeps through all passes. In
        /// assembly, that of the IR instruction that it stands for, or whose value it moves.
        int id = -1;
        int site = -1;
        std::string text;
    };

    /// The IR as a pass left it.
    struct Stage {
        /// The first is "translate", and has the IR as it was given to the backend.
        std::string pass;
        /// Indices in `ir`.
        std::vector<uint32_t> rows;
    };

    /// Where a value lost its register.
    struct Eviction {
        int site = -1;
        /// The ids of the IR instructions that make the value, and that it gave way to.
        int value = -1;
        int instruction = -1;
    };

    /// The first is the one that was compiled.
    std::vector<Function> functions;
    std::vector<Site> sites;
    /// A pass changes few rows, so the stages share them.
    std::vector<Row> ir;
    std::vector<Stage> stages;
    std::vector<Row> assembly;
    /// One for each of `FunctionStats::spills`.
    std::vector<Eviction> evictions;
    /// The site of each of `RegisterPressure::points`.
    std::vector<int> pressureSites;
};

} // namespace kalua

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
