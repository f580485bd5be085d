// What the public handles hold, and the translation between public and internal vocabulary. The two
// are kept apart so that the internal one can change.
#pragma once

#include "Link.h"
#include "debug/Announcement.h"
#include "kalua/Backend.h"
#include "runtime/CodeHeap.h"

#include <atomic>

namespace kalua::ir {

struct Function::Body {
    std::unique_ptr<backend::Function> function;
};

struct Module::State {
    uint32_t pinnedRegisters = 0;
    std::shared_ptr<backend::Declarations> declarations = std::make_shared<backend::Declarations>();
    /// By symbol; null until it is defined.
    std::vector<std::shared_ptr<const Function::Body>> definitions{};
    /// How many calls of `compile` are under way.
    mutable std::atomic<uint32_t> compilations = 0;

    const backend::Declaration& operator[](Symbol function) const;
    /// A function with nothing in it yet.
    std::unique_ptr<backend::Function> begin(Symbol function, size_t expectedInstructions) const;
};

/// Compiled functions, linked and installed. One that stands alone is the only one of its image.
struct Image {
    backend::LinkedCode linked;
    std::shared_ptr<const backend::Declarations> declarations;
    bool isModule = false;
    backend::InstalledCode installed{};
    backend::Announcement announcement{};
    /// Why nothing is installed.
    std::string refusal{};
    /// The sums, and the row of each function.
    LoweringStats stats{};

    /// Moves the rows out of the results, which keep only their counts.
    void takeStatistics();
    /// Throws if the system refuses the memory, or to tell a tool of the code.
    void install(const Options& options);
    std::optional<Trap> trapAt(uintptr_t instruction) const noexcept;
};

struct Code::Body {
    std::shared_ptr<const Image> image;
    uint32_t symbol;
    /// Empty if the image's are its own.
    LoweringStats stats{};

    Body(std::shared_ptr<const Image> whole, uint32_t number);
    const backend::CompileResult& result() const { return image->linked.functions[symbol]; }
    const backend::Declaration& declaration() const { return (*image->declarations)[symbol]; }
};

struct ModuleCode::Body {
    Image image;
};

/// `backend::link`, with the room between functions that the options need.
backend::LinkedCode linkFor(std::vector<backend::CompileResult> functions, const Options& options);

backend::CompileOptions toInternal(const Options& options);
backend::Declaration toDeclaration(std::string name, const Signature& signature);
backend::Declaration declarationOf(const backend::Function& function);
Signature toSignature(const backend::Declaration& declaration);
std::map<std::string, uint64_t> toMap(const backend::Counters& counters);

inline constexpr const char* kNeedsRuntime =
    "a managed function runs only inside its virtual machine";
void checkArguments(size_t expected, size_t given);
/// `Function::interpret` and `Module::interpret`.
std::vector<uint64_t> interpretWithin(std::span<const backend::Function* const> module,
                                      const backend::Function& function,
                                      std::span<const uint64_t> arguments, const Options& options);

inline backend::Type toInternal(Type type) {
    switch (type) {
    case Type::Void: return backend::Type::Void;
    case Type::I32: return backend::Type::I32;
    case Type::I64: return backend::Type::I64;
    case Type::F32: return backend::Type::F32;
    case Type::F64: return backend::Type::F64;
    case Type::V128: return backend::Type::V128;
    }
    throw Error("there is no such type");
}

inline Type toPublic(backend::Type type) {
    switch (type) {
    case backend::Type::Void: return Type::Void;
    case backend::Type::I32: return Type::I32;
    case backend::Type::F32: return Type::F32;
    case backend::Type::F64: return Type::F64;
    case backend::Type::V128: return Type::V128;
    default: return Type::I64;
    }
}

} // namespace kalua::ir
