#pragma once

#include "compiler/TypeHints.h"

namespace kalua::vm::compiler {

/// What the functions of one chunk share.
struct ChunkContext {
    ChunkContext(syntax::Chunk& chunk, const CompileOptions& options)
        : chunk(chunk), options(options), folder(chunk, options), hints(chunk, options, folder),
          variables(chunk.variables.size()) {
        if (options.coverageLevel > 0)
            coverageFolder.emplace(chunk, options, Folder::Rules::Upstream);
        for (const syntax::Index* store : chunk.stores)
            if (const auto* local = store->object->tryAs<syntax::Local>())
                variables[local->variable->id].storedKeys.push_back(store->key);
    }

    struct VariableState {
        int reg = -1; ///< in the function that declares it; none if it is a constant
        /// Keys that statements after the declaration store into it.
        std::vector<const syntax::Expression*> storedKeys;
    };

    const syntax::Chunk& chunk;
    const CompileOptions& options;
    Folder folder;
    std::optional<Folder> coverageFolder;
    TypeHints hints;
    std::vector<VariableState> variables;
    /// For a constructor, the variable that it initializes.
    std::unordered_map<const syntax::Table*, const syntax::Variable*> tableOwners;
    std::unordered_set<const syntax::Expression*> sharedClosures;
    bytecode::Module module;
};

} // namespace kalua::vm::compiler
